// The GRU of .circle files. Its gates come in our order, and it resets after the product. Its
// inputs: a sequence; the weights and bias for it; those for the state; and the initial state.
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {

Values read_gru(const OperatorReader& reader) {
  const auto* options = reader.find_options<tflite::GruOptions>();
  if (options != nullptr && options->activation() != tflite::FusedActivation::NONE &&
      options->activation() != tflite::FusedActivation::TANH)
    refuse("an activation other than TANH is not supported; use a plain GRU");
  Builder& builder = reader.builder();
  const Value hidden_weights = reader.weights(3, 0);
  const int sums = hidden_weights.dim(0);
  const auto bias = [&](std::size_t index) {
    if (reader.has_input(index)) return reader.bias(index);
    return trained_bias(reader.weights(index - 1, 0), {sums})
        .value_or(builder.floats({sums}, Floats(sums)));
  };
  const Value initial = reshape(reader.input(5), {kOpen, hidden_weights.dim(1)});
  const Value given = reader.real_input();
  if (given->rank() != 3) refuse("its input is no batch of sequences; the file is damaged");
  // ONE writes a batch of one as [time, 1, features], whatever the option says.
  const int batch = initial.dim(0);
  const bool time_major =
      batch == 1 ? given.dim(0) > 1 : options != nullptr && options->time_major();
  const Value x = time_major ? transpose(given, {1, 0, 2}) : given;
  if (x.dim(0) != batch)
    refuse("its state is for {} sequence(s), and its input has {}; export it again", batch,
           x.dim(0));
  const Values results =
      builder.apply_all(op::Recurrent{op::Recurrent::Cell::kGru},
                        {x, reader.weights(1, 0), bias(2), hidden_weights, bias(4), initial});
  const bool gives_all = options != nullptr && options->return_sequences();
  const Value y = !gives_all   ? results[1]
                  : time_major ? transpose(results[0], {1, 0, 2})
                               : results[0];
  return {reshape(y, reader.output().shape)};
}

}  // namespace kilonet::compiler
