#include "formulas/pooling.hpp"

namespace kilonet::test {

void prepare_mean(Trial& trial, Dimensions input, Dimensions output) {
  const int outputs = trial.expected.bytes();
  const int count = trial.input.bytes() / outputs;
  draw_values<std::int8_t>(trial, trial.input);
  const std::int32_t zero_point = draw_zero_point(trial.random);
  const detail::Rescale rescale = {draw_multiplier(trial.random, 128 * count),
                                   draw_zero_point(trial.random)};
  *trial.constants.create<detail::MeanStage<Int8, Int8>>() = {-zero_point * count, rescale};

  const Array<std::int64_t> sums(outputs);
  for (int i = 0; i < trial.input.bytes(); ++i) {
    sums[input.project(i, output)] += trial.input.get<std::int8_t>(i) - zero_point;
  }
  for (int i = 0; i < outputs; ++i) trial.expected.set(i, rescaled(sums[i], rescale));
}

}  // namespace kilonet::test
