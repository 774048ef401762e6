// The ONNX operators that exporters compute shapes and constants with.
#include <cmath>

#include "builder/logic.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

Values read_constant(NodeReader& node) {
  Builder& builder = node.builder();
  if (node.has("value_float")) return {builder.floats({}, node.numbers("value_float"))};
  if (node.has("value_int")) return {builder.integers({}, node.integers("value_int"))};
  const Floats floats = node.numbers("value_floats");
  const Integers integers = node.integers("value_ints");
  if (node.has("value_floats")) return {builder.floats({static_cast<int>(floats.size())}, floats)};
  if (node.has("value_ints"))
    return {builder.integers({static_cast<int>(integers.size())}, integers)};
  if (!node.has("value")) refuse("only constants of numbers are supported; replace it");
  Tensor tensor = node.tensor("value");
  tensor.mark_as_stored(node.output_name());
  return {builder.declare(tensor)};
}

Values read_filled(NodeReader& node) {
  const Value value = node.has("value") ? node.builder().declare(node.tensor("value"))
                                        : node.builder().floats({}, {0});
  return {broadcast(reshape(value, {}), to_ints(node.input()->integers()))};
}

Values read_shape(NodeReader& node) {
  const Shape& shape = node.input()->shape;
  const Value all = node.builder().integers({node.input()->rank()}, {shape.begin(), shape.end()});
  return {slice(all, 0, {node.integer("start", 0), node.integer("end", INT64_MAX)})};
}

/// As in ONNX Runtime, it subtracts in the inputs' type and divides in double.
Values read_range(NodeReader& node) {
  const auto exact = [](Value x) {
    const Value one = reshape(x, {});
    return x->is_float() ? double(one->floats()[0]) : static_cast<double>(one->integers()[0]);
  };
  const double count = std::ceil(exact(node.input(1) - node.input(0)) / exact(node.input(2)));
  if (!(std::abs(count) < 1 << 24)) refuse("it has {} values; export the model again", count);
  const Value indices = counting(node.builder(), std::max(static_cast<int>(count), 0));
  return {node.input(0) + cast(indices, node.input()->type) * node.input(2)};
}

/// How far each cell of the last two axes lies to the right of the diagonal.
Value off_diagonal(Value x) {
  return counting(x.builder(), x.dim(-1), 1, 2) - counting(x.builder(), x.dim(-2), 0, 2);
}

Values read_eye(NodeReader& node) {
  const Value x = node.input();
  const ElementType type = node.has("dtype") ? onnx_type(node.integer("dtype", 0)) : x->type;
  const Value diagonal = node.builder().integers({}, {node.integer("k", 0)});
  return {cast(compare(Relation::kEqual, off_diagonal(x), diagonal), type)};
}

Values read_triangle(NodeReader& node) {
  const Value x = node.input();
  const Value diagonal =
      node.optional_input(1) ? reshape(node.input(1), {}) : node.builder().integers({}, {0});
  const Value kept = compare(node.flag("upper", true) ? Relation::kAtLeast : Relation::kAtMost,
                             off_diagonal(x), diagonal);
  return {select(kept, x, node.builder().declare(plain_format(x->type).zeros()))};
}

}  // namespace

std::vector<OnnxEntry> onnx_constants() {
  return {
      {"Constant", read_constant},
      {"ConstantOfShape", read_filled},
      {"EyeLike", read_eye},
      {"Range", read_range, "of constants"},
      {"Shape", read_shape},
      {"Size", [](NodeReader& n) { return Values{n.builder().integers({}, {n.input()->size()})}; }},
      {"Trilu", read_triangle},
  };
}

}  // namespace kilonet::compiler
