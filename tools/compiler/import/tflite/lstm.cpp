// UNIDIRECTIONAL_SEQUENCE_LSTM. Its gates come in our order: input, forget, cell, output.
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

constexpr std::size_t kInputWeights = 1;
constexpr std::size_t kHiddenWeights = 5;
constexpr std::size_t kBiases = 12;
constexpr std::size_t kHidden = 18;
constexpr std::size_t kMemory = 19;

void require_plain_cell(const OperatorReader& reader,
                        const tflite::UnidirectionalSequenceLSTMOptions& options) {
  const auto refuse_if = [](bool present, const char* what) {
    if (present) refuse("{} is not supported; use a plain LSTM", what);
  };
  refuse_if(!reader.has_input(kInputWeights), "a coupled input gate");
  for (const std::size_t input : {9, 10, 11}) refuse_if(reader.has_input(input), "a peephole");
  for (const std::size_t input : {16, 17}) refuse_if(reader.has_input(input), "a projection");
  for (const std::size_t input : {20, 21, 22, 23})
    refuse_if(reader.has_input(input), "layer normalisation");
  refuse_if(options.diagonal_recurrent_tensors(), "a diagonal recurrent matrix");
  refuse_if(options.activation() != tflite::FusedActivation::TANH, "an activation other than TANH");
}

/// The four gates' weights as one matrix. Each row of an int8 one has its gate's scale.
Value joined_weights(const OperatorReader& reader, std::size_t first) {
  Builder& builder = reader.builder();
  Values gates;
  Scaling scaling;
  for (std::size_t input = first; input < first + 4; ++input) {
    const Value gate = reader.weights(input, 0);
    if (gate->shape != reader.input(first)->shape)
      refuse("its gates differ in shape; the file is damaged");
    if (!gate->is_float()) {
      require_type(gate.tensor(), {ElementType::kInt8});
      require_symmetric(gate.tensor());
      scaling.scales.insert(scaling.scales.end(), gate.dim(0), gate->scale());
    }
    gates.push_back(builder.reinterpret(gate, {}));
  }
  return builder.reinterpret(concat(gates, 0), scaling);
}

}  // namespace

Values read_lstm(const OperatorReader& reader) {
  const auto& options = reader.options<tflite::UnidirectionalSequenceLSTMOptions>();
  require_plain_cell(reader, options);
  reader.compute();
  Builder& builder = reader.builder();
  const auto batch_first = [&](Value x) {
    return options.time_major() ? transpose(x, {1, 0, 2}) : x;
  };
  const Value x = batch_first(reader.input());
  const Value hidden = reader.variable(kHidden);
  const Value memory = reader.variable(kMemory);
  require_type(hidden.tensor(), {x->type});
  require_type(memory.tensor(), {x->is_float() ? ElementType::kFloat32 : ElementType::kInt16});
  if (memory->zero_point() != 0)
    refuse("its cell state has a zero point; quantise the model again");

  op::Recurrent layer = {op::Recurrent::Cell::kLstm};
  if (options.cell_clip() > 0) layer.memory_limit = options.cell_clip();
  if (!x->is_float()) layer.memory_scale = memory->scale();
  const Value bias = concat({reader.bias(kBiases), reader.bias(kBiases + 1),
                             reader.bias(kBiases + 2), reader.bias(kBiases + 3)},
                            0);
  if (x->type == ElementType::kInt16 &&
      (bias->type != ElementType::kInt64 || hidden->zero_point() != 0))
    refuse("in int16 it needs an int64 bias and no zero point; convert it with the defaults");
  builder.produce(hidden.tensor());
  const Values results = builder.apply_all(layer, {x, joined_weights(reader, kInputWeights), bias,
                                                   joined_weights(reader, kHiddenWeights),
                                                   builder.declare(bias->zeros()), hidden, memory});
  reader.update(kHidden, results[1]);
  reader.update(kMemory, results[2]);
  return {batch_first(results[0])};
}

}  // namespace kilonet::compiler
