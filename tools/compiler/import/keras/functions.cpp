// The operations of Keras 3 and the functions of TensorFlow that work value by value.
#include "import/keras/call.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

template <Function Which>
Values read_function(Call& call) {
  return {map({Which}, call.x())};
}

/// Whole numbers stay as they are.
template <Function Which>
Values read_rounding(Call& call) {
  call.require("decimals", 0);
  const bool is_whole = call.operand()->is_index() && Which == Function::kRound;
  return {is_whole ? call.tensor() : map({Which}, call.x())};
}

Values read_same(Call& call) { return {call.tensor()}; }

template <int Filling>
Values read_filled(Call& call) {
  call.find("optimize");
  const Value x = call.operand();
  return {broadcast(constant_like(x, Filling), x->shape)};
}

template <int Base>
Values read_logarithm(Call& call) {
  return {map({Function::kLog}, call.x()) * (1 / std::log(float{Base}))};
}

Value logarithm_of_1_plus(Value x) { return map({Function::kLog}, x + 1); }
Value inverse_root(Value x) { return power(x, -0.5F); }
Value negative(Value x) { return -x; }
Value square(Value x) { return x * x; }

template <Value (*Compute)(Value)>
Values read_of_real(Call& call) {
  return {Compute(call.x())};
}

template <Value (*Compute)(Value)>
Values read_of_operand(Call& call) {
  call.require_room({call.tensor()});
  return {Compute(call.operand())};
}

/// Both in float, or both in int32.
Values operands_of(Call& call) { return call.alike({call.tensor(), call.tensor("y")}); }

/// Whole numbers keep the 64 bits of an operand.
template <Value (*Compute)(Value, Value)>
Values read_of_two(Call& call) {
  const Values operands = operands_of(call);
  const Value y = Compute(operands[0], operands[1]);
  const bool is_wide =
      call.tensor()->type == ElementType::kInt64 || call.tensor("y")->type == ElementType::kInt64;
  return {is_wide && y->is_index() ? call.cast_to("int64", y) : y};
}

/// For a result that can leave the range of its operands.
template <Value (*Compute)(Value, Value)>
Values read_arithmetic(Call& call) {
  call.require_room({call.tensor(), call.tensor("y")});
  return read_of_two<Compute>(call);
}

template <Kind Which>
Value combined(Value a, Value b) {
  return combine({Which}, a, b);
}

Value squared_difference(Value a, Value b) { return square(a - b); }
Value modulo(Value a, Value b) { return remainder(a, b, false); }

Value raised(Value x, Value exponent) {
  if (!exponent->data || exponent->size() != 1 || exponent->rank() > x->rank())
    return combine({Kind::kPower}, x, exponent);
  return power(x, exponent->floats()[0]);
}

Values read_divide(Call& call) { return {call.x() / call.x("y")}; }

Values read_divide_or_zero(Call& call) {
  const Value divisor = call.x("y");
  const Value is_zero = logical_not(divisor);
  return {call.x() / (divisor + is_zero) * logical_not(is_zero)};
}

Values read_bias_add(Call& call) {
  call.require("data_format", "NHWC");
  return {call.x() + call.x("bias")};
}

template <Relation Which>
Values read_comparison(Call& call) {
  const Values operands = operands_of(call);
  return {call.boolean(compare(Which, operands[0], operands[1]))};
}

Value logical_xor(Value a, Value b) { return compare(Relation::kUnequal, a, b); }

template <Value (*Compute)(Value, Value)>
Values read_logic(Call& call) {
  const Values operands = operands_of(call);
  return {call.boolean(Compute(truth_of(operands[0]), truth_of(operands[1])))};
}

Values read_not(Call& call) { return {call.boolean(logical_not(call.operand()))}; }

Values read_where(Call& call) {
  if (!call.has("x") || !call.has("y"))
    refuse("the size of its result depends on the values; give it the two choices");
  const Values choices = call.alike({call.tensor("x"), call.tensor("y")});
  const bool is_boolean = call.tensor()->has_format_of(boolean_format());
  return {select(is_boolean ? call.operand() : truth_of(call.operand()), choices[0], choices[1])};
}

Values read_clip(Call& call) {
  const Values all = call.alike({call.tensor(), call.tensor(call.either("x_min", "clip_value_min")),
                                 call.tensor(call.either("x_max", "clip_value_max"))});
  const auto is_number = [](Value bound) { return bound->data && bound->rank() == 0; };
  if (all[0]->is_float() && is_number(all[1]) && is_number(all[2]) &&
      all[1]->floats() <= all[2]->floats())
    return {map({Function::kClamp, all[1]->floats()[0], all[2]->floats()[0]}, all[0])};
  return {combine({Kind::kMaximum}, combine({Kind::kMinimum}, all[0], all[2]), all[1])};
}

KerasEntries of_one_value() {
  return {
      {"ops.Abs ops.Absolute tf.math.abs tf.raw_ops.Abs",
       [](Call& c) { return Values{absolute(c.operand())}; }},
      {"ops.Arctan tf.math.atan", read_function<Function::kAtan>},
      {"ops.Cast tf.cast", read_same, "it saturates; every float type is float32"},
      {"ops.Ceil tf.math.ceil", read_rounding<Function::kCeil>},
      {"ops.Clip tf.clip_by_value", read_clip},
      {"ops.ConvertToTensor ops.Copy ops.StopGradient tf.convert_to_tensor tf.identity "
       "tf.stop_gradient",
       read_same},
      {"ops.Cos tf.math.cos", read_function<Function::kCos>},
      {"ops.Erf tf.math.erf", read_function<Function::kErf>},
      {"ops.Exp tf.math.exp tf.raw_ops.Exp", read_function<Function::kExp>},
      {"ops.Floor tf.math.floor", read_rounding<Function::kFloor>},
      {"ops.Log tf.math.log", read_function<Function::kLog>},
      {"ops.Log10", read_logarithm<10>},
      {"ops.Log1p tf.math.log1p", read_of_real<logarithm_of_1_plus>},
      {"ops.Log2", read_logarithm<2>},
      {"ops.LogicalNot tf.math.logical_not", read_not},
      {"ops.Negative tf.math.negative tf.raw_ops.Neg", read_of_operand<negative>},
      {"ops.OnesLike tf.ones_like", read_filled<1>},
      {"ops.Reciprocal tf.math.reciprocal", read_of_real<reciprocal>},
      {"ops.Round tf.math.round", read_rounding<Function::kRound>, "without decimals"},
      {"ops.Rsqrt tf.math.rsqrt", read_of_real<inverse_root>},
      {"ops.Sign tf.math.sign", [](Call& c) { return Values{sign(c.operand())}; }},
      {"ops.Sin tf.math.sin", read_function<Function::kSin>},
      {"ops.Sqrt tf.math.sqrt tf.raw_ops.Sqrt", read_function<Function::kSqrt>},
      {"ops.Square tf.math.square tf.raw_ops.Square", read_of_operand<square>},
      {"ops.Tan tf.math.tan", read_of_real<tangent>},
      {"ops.ZerosLike tf.zeros_like", read_filled<0>},
  };
}

KerasEntries of_two_values() {
  return {
      {"ops.Add tf.__operators__.add tf.math.add tf.raw_ops.Add tf.raw_ops.AddV2",
       read_arithmetic<combined<Kind::kAdd>>},
      {"ops.Divide ops.TrueDivide tf.math.divide tf.math.truediv tf.raw_ops.RealDiv", read_divide},
      {"ops.DivideNoNan tf.math.divide_no_nan", read_divide_or_zero},
      {"ops.Equal tf.math.equal", read_comparison<Relation::kEqual>},
      {"ops.FloorDivide tf.compat.v1.floor_div tf.math.floordiv", read_of_two<floor_divide>},
      {"ops.Greater tf.math.greater", read_comparison<Relation::kGreater>},
      {"ops.GreaterEqual tf.math.greater_equal", read_comparison<Relation::kAtLeast>},
      {"ops.Less tf.math.less", read_comparison<Relation::kLess>},
      {"ops.LessEqual tf.math.less_equal", read_comparison<Relation::kAtMost>},
      {"ops.LogicalAnd tf.math.logical_and", read_logic<logical_and>},
      {"ops.LogicalOr tf.math.logical_or", read_logic<logical_or>},
      {"ops.LogicalXor tf.math.logical_xor", read_logic<logical_xor>},
      {"ops.Maximum tf.math.maximum tf.raw_ops.Maximum", read_of_two<combined<Kind::kMaximum>>},
      {"ops.Minimum tf.math.minimum tf.raw_ops.Minimum", read_of_two<combined<Kind::kMinimum>>},
      {"ops.Mod tf.math.floormod", read_of_two<modulo>},
      {"ops.Multiply tf.math.multiply tf.raw_ops.Mul", read_arithmetic<combined<Kind::kMul>>},
      {"ops.NotEqual tf.math.not_equal", read_comparison<Relation::kUnequal>},
      {"ops.Power tf.math.pow", read_arithmetic<raised>},
      {"ops.Subtract tf.math.subtract tf.raw_ops.Sub", read_arithmetic<combined<Kind::kSub>>},
      {"tf.math.squared_difference", read_arithmetic<squared_difference>},
      {"tf.nn.bias_add", read_bias_add, "channels last"},
  };
}

}  // namespace

KerasEntries keras_functions() {
  KerasEntries entries = of_one_value();
  for (KerasEntry entry : of_two_values()) {
    entry.parameters = "y";
    entries.push_back(entry);
  }
  entries.push_back({"ops.Where tf.where", read_where, "with two choices", "x y"});
  return entries;
}

}  // namespace kilonet::compiler
