// The TFLite operators that work value by value on several tensors.
#include "builder/logic.hpp"
#include "import/tflite/reader.hpp"
#include "import/tflite/sums.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;
using Pair = op::Binary::Kind;

template <Pair Which, typename Options>
Values read_arithmetic(Reader reader) {
  reader.compute_or_count(2);
  return {combine({Which, activation_of(reader.find_options<Options>())}, reader.input(0),
                  reader.input(1))};
}

template <Pair Which>
Values read_extreme(Reader reader) {
  reader.compute_or_count(2);
  return {combine({Which}, reader.input(0), reader.input(1))};
}

Values read_prelu(Reader reader) {
  reader.compute();
  require_type(reader.input(1).tensor(),
               {reader.input()->is_float() ? ElementType::kFloat32 : ElementType::kInt8});
  return {combine({Pair::kPrelu}, reader.input(0), reader.input(1))};
}

Values read_squared_difference(Reader reader) {
  if (reader.compute_or_count(2) || reader.input()->is_float())
    return {power(reader.input(0) - reader.input(1), 2)};
  return {combine({Pair::kSquaredDifference}, reader.input(0), reader.input(1))};
}

Values read_sum(Reader reader) {
  const Values terms = reader.inputs();
  const Value first = terms[0];
  const bool is_scaled = !reader.compute_or_count(terms.size()) && !first->is_float();
  if (is_scaled) require_type(first.tensor(), {ElementType::kInt8});
  Value sum = is_scaled ? in_steps_of(first, first->scale()) : first;
  for (auto term = terms.begin() + 1; term != terms.end(); ++term) {
    if (!((*term)->scaling == first->scaling))
      refuse("its inputs differ in scale or zero point; quantise the model again");
    sum = is_scaled ? add_steps(sum, in_steps_of(*term, first->scale())) : sum + *term;
  }
  if (!is_scaled) return {sum};
  return {finish_sum(sum, static_cast<int>(terms.size()), first.tensor(), reader.output())};
}

Values read_power(Reader reader) {
  const Value x = reader.real_input();
  const Value exponent = reader.input(1);
  if (exponent->data && exponent->size() == 1 && exponent->rank() <= x->rank())
    return {power(x, exponent->floats()[0])};
  return {combine({Pair::kPower}, x, exponent)};
}

/// TFLite compares 8-bit values in steps of 2^-8, which it rounds to from steps 2^8 finer than
/// their own.
Value comparable(Value x) {
  if (x->is_float() || x->is_index()) return x;
  require_type(x.tensor(), {ElementType::kInt8});
  return in_steps_of(in_steps_of(x, x->scale() / 256), 1.0F / 256);
}

template <Relation Which>
Values read_comparison(Reader reader) {
  return {compare(Which, comparable(reader.input(0)), comparable(reader.input(1)))};
}

template <Value (*Join)(Value, Value)>
Values read_logical(Reader reader) {
  return {Join(reader.stored_input(0), reader.stored_input(1))};
}

/// The older SELECT takes a vector of truths for the first axis. Both take raw values.
template <bool Broadcasts>
Values read_select(Reader reader) {
  const auto raw = [&](std::size_t index) {
    return reader.builder().reinterpret(reader.input(index), reader.output().scaling);
  };
  Value truth = reader.stored_input();
  if (!Broadcasts && truth->rank() == 1 && reader.input(1)->rank() > 1)
    truth = unsqueeze(truth, axes_between(1, reader.input(1)->rank()));
  return {select(truth, raw(1), raw(2))};
}

}  // namespace

std::vector<TfliteEntry> tflite_pairs() {
  using namespace scope;
  constexpr const char* kCompared = "float32, int8, uint8, int32, bool";
  return {
      {Kind::ADD, read_arithmetic<Pair::kAdd, tflite::AddOptions>, kNumbers},
      {Kind::ADD_N, read_sum, "float32, int8, int32"},
      {Kind::DIV, read_arithmetic<Pair::kDiv, tflite::DivOptions>, kNumbers},
      {Kind::EQUAL, read_comparison<Relation::kEqual>, kCompared},
      {Kind::FLOOR_DIV,
       [](Reader r) { return Values{floor_divide(r.unscaled_input(), r.input(1))}; }, kUnscaled},
      {Kind::FLOOR_MOD,
       [](Reader r) { return Values{remainder(r.unscaled_input(), r.input(1), false)}; },
       kUnscaled},
      {Kind::GREATER, read_comparison<Relation::kGreater>, kCompared},
      {Kind::GREATER_EQUAL, read_comparison<Relation::kAtLeast>, kCompared},
      {Kind::LESS, read_comparison<Relation::kLess>, kCompared},
      {Kind::LESS_EQUAL, read_comparison<Relation::kAtMost>, kCompared},
      {Kind::LOGICAL_AND, read_logical<logical_and>, kTruths},
      {Kind::LOGICAL_OR, read_logical<logical_or>, kTruths},
      {Kind::MAXIMUM, read_extreme<Pair::kMaximum>, kNumbers},
      {Kind::MINIMUM, read_extreme<Pair::kMinimum>, kNumbers},
      {Kind::MUL, read_arithmetic<Pair::kMul, tflite::MulOptions>, kNumbers},
      {Kind::NOT_EQUAL, read_comparison<Relation::kUnequal>, kCompared},
      {Kind::POW, read_power, kReal},
      {Kind::PRELU, read_prelu, kScaled},
      {Kind::SELECT, read_select<false>, kAny},
      {Kind::SELECT_V2, read_select<true>, kAny},
      {Kind::SQUARED_DIFFERENCE, read_squared_difference, kNumbers},
      {Kind::SUB, read_arithmetic<Pair::kSub, tflite::SubOptions>, kNumbers},
  };
}

}  // namespace kilonet::compiler
