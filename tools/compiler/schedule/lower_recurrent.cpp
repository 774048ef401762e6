#include <algorithm>

#include "integers/lstm.hpp"
#include "integers/rescaling.hpp"
#include "kilonet/layers/recurrent.hpp"
#include "schedule/lower.hpp"
#include "schedule/packing.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using Cell = op::Recurrent::Cell;

struct CellWeights {
  Literal parameters;
  Packed input;
  Packed hidden;
};

/// The channels [begin, end) of the matrix that is input `first`, before its bias.
FloatFilters rows_of(const Operands& operands, std::size_t first, Range rows) {
  const Floats weights = operands.input(first).floats();
  const Floats bias = operands.input(first + 1).floats();
  const int depth = operands.input(first).shape[1];
  return {{weights.begin() + rows.begin * depth, weights.begin() + rows.end * depth},
          {bias.begin() + rows.begin, bias.begin() + rows.end}};
}

Packed pack_hidden(const op::Recurrent& layer, const Operands& operands, Target target) {
  const int sums = operands.input(3).shape[0];
  const int units = operands.input(3).shape[1];
  if (layer.cell != Cell::kGruResetBefore)
    return pack_floats(rows_of(operands, 3, {0, sums}), {target});
  // Two matrices in one layout.
  const int block = detail::divide_up(units, detail::divide_up(units, 8));
  Packed gates = pack_floats(rows_of(operands, 3, {0, 2 * units}), {target}, block);
  const Packed candidate = pack_floats(rows_of(operands, 3, {2 * units, sums}), {target}, block);
  gates.words.insert(gates.words.end(), candidate.words.begin(), candidate.words.end());
  return gates;
}

CellWeights float_weights(const op::Recurrent& layer, const Operands& operands, MatrixUse use) {
  const auto numbers = [](const op::Unary& unary) {
    return braced({constant(unary.a), constant(unary.b)});
  };
  return {braced({numbers(layer.activation), numbers(layer.gate), numbers(layer.recall),
                  constant(Activation{-layer.memory_limit, layer.memory_limit})}),
          pack_floats(rows_of(operands, 1, {0, operands.input(1).shape[0]}), use),
          pack_hidden(layer, operands, use.target)};
}

Literal by_gate(const Multiplier (&gates)[4]) {
  return braced({constant(gates[0]), constant(gates[1]), constant(gates[2]), constant(gates[3])});
}

/// Each sum goes to the format of `sums`.
CellWeights wide_weights(const Literal& cell, const Tensor& sums, const Operands& operands,
                         MatrixUse use) {
  const std::vector<WeightMatrix> matrices = matrices_of(operands);
  if (matrices[0].depth % 2 != 0) use.pixels = 1;  // A panel takes whole words.
  const bool is_two =
      std::get<op::Recurrent>(operands.node.operation).cell == Cell::kGruResetBefore;
  return {
      cell, pack_wide({operands, matrices[0], sums}, use),
      pack_wide({operands, matrices[1], sums}, {use.target}, is_two ? 2 * matrices[1].depth : 0)};
}

CellWeights int8_weights(const op::Recurrent& layer, const Operands& operands, MatrixUse use) {
  const Int8Lstm lstm(layer, operands);
  const detail::Int8CellParameters& p = lstm.parameters();
  const Literal cell =
      braced({by_gate(p.input_sums), by_gate(p.hidden_sums), constant(p.kept), constant(p.learnt),
              constant(p.hidden), constant(p.memory_exponent),
              constant(Bounds<std::int32_t>{p.memory.low, p.memory.high}, ElementType::kInt16)});
  if (operands.input().type == ElementType::kInt16)
    return wide_weights(cell, {"", ElementType::kInt32, {}, {{0x1p-12F}}, {}}, operands, use);
  const bool tolerant = operands.graph.updatable;
  return {cell, pack_sums(lstm.input_channels(), operands.input(1).shape[1], use, tolerant),
          pack_sums(lstm.hidden_channels(), operands.input(3).shape[1], {use.target}, tolerant)};
}

Literal fixed_parameters(const op::Unary& unary) {
  constexpr Function kKnown[] = {Function::kIdentity, Function::kClamp, Function::kLeakyRelu,
                                 Function::kLogistic, Function::kTanh,  Function::kHardSigmoid};
  if (std::count(std::begin(kKnown), std::end(kKnown), unary.function) == 0) {
    refuse("an integer cell lacks {}; keep the layer in float with --layer-format",
           spell(unary.function));
  }
  return braced({constant(to_cell_value(unary.a)), constant(to_cell_value(unary.b))});
}

CellWeights fixed_weights(const op::Recurrent& layer, const Operands& operands, MatrixUse use) {
  const std::int32_t limit = to_cell_value(layer.memory_limit);
  const Literal cell =
      braced({constant(layer.cell == Cell::kLstm ? -std::ilogb(layer.memory_scale) : 0),
              fixed_parameters(layer.activation), fixed_parameters(layer.gate),
              fixed_parameters(layer.recall), constant(Bounds<std::int32_t>{-limit, limit})});
  return wide_weights(cell, {"", ElementType::kInt32, {}, Scaling::q(detail::kCellBits), {}},
                      operands, use);
}

/// Without the arguments that have their default.
std::string spell_options(const op::Recurrent& layer) {
  const bool names_recall = layer.recall.function != layer.activation.function;
  const bool names_gate = names_recall || layer.gate.function != Function::kLogistic;
  const bool names_activation = names_gate || layer.activation.function != Function::kTanh;
  std::string text = layer.backward     ? "Direction::kBackward"
                     : names_activation ? "Direction::kForward"
                                        : "";
  if (names_activation) text += ", " + spell(layer.activation.function);
  if (names_gate) text += ", " + spell(layer.gate.function);
  if (names_recall) text += ", " + spell(layer.recall.function);
  return "Recurrence<" + text + ">";
}

}  // namespace

Layer lower(const op::Recurrent& recurrent, const Operands& operands, Tuning tuning) {
  constexpr const char* kNames[] = {"SimpleRnn", "Gru", "GruResetBefore", "Lstm"};
  const Tensor& in = operands.input();
  const Tensor& out = operands.output();
  const int sums = operands.input(3).shape[0];
  const int units = operands.input(3).shape[1];
  const auto [parameters, input, hidden] =
      (in.is_float() ? float_weights
       : in.is_q()   ? fixed_weights
                     : int8_weights)(recurrent, operands, {tuning.target, in.shape[1]});

  const auto unbatched = [](const Shape& shape) {
    return Shape(shape.begin() + (shape[0] == 1 ? 1 : 0), shape.end());
  };
  Layer layer = simple_layer(kNames[static_cast<int>(recurrent.cell)], operands,
                             unbatched(in.shape), unbatched(out.shape));
  layer.arguments.insert(layer.arguments.begin() + 1, spell_weights(operands));
  layer.arguments.insert(layer.arguments.end(),
                         {spell_options(recurrent), input.layout(), hidden.layout()});
  layer.kernel = hidden.family;
  layer.macs = std::int64_t{in.shape[0]} * in.shape[1] * sums * (in.shape[2] + units);
  layer.cost = cost_of_values(in.shape[0] * in.shape[1], sums * (in.shape[2] + units), 3);
  layer.constants.add("cell", parameters)
      .add("input_weights", constant(input.words))
      .add("hidden_weights", constant(hidden.words));
  layer.leads = {detail::recurrent_lead(
      recurrent.backward ? Direction::kBackward : Direction::kForward, in.bytes(), out.bytes())};
  layer.workspace_bytes =
      detail::recurrent_workspace_bytes(input.panel, in.shape[2] * bytes_of(in.type), sums);

  const std::vector<TensorId>& inputs = operands.node.inputs;
  if (inputs.size() > op::Recurrent::kFirstState) {
    layer.wrappers = {"WithState<"};
    layer.inputs.insert(layer.inputs.end(), inputs.begin() + op::Recurrent::kFirstState,
                        inputs.end());
  } else {
    const int memory_bytes = recurrent.cell != Cell::kLstm ? 0 : in.is_float() ? 4 : 2;
    layer.workspace_bytes += units * (memory_bytes + bytes_of(in.type));
  }
  return layer;
}

}  // namespace kilonet::compiler
