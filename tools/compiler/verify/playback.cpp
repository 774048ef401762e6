#include "verify/playback.hpp"

#include <algorithm>

namespace kilonet::compiler {
namespace {

/// Where the elements of one step lie in a window. Without a time axis, that is all of them.
std::vector<int> offsets_of_step(const Shape& step, const Shape& window, int index) {
  const auto axis = std::mismatch(step.begin(), step.end(), window.begin()).first - step.begin();
  Walk walk = {step, strides_of(window)};
  if (step != window) walk.start = index * walk.strides[axis];
  return walk.offsets();
}

/// Feeds a streamed program one window of `whole`, and puts its outputs together.
Trace run_window(LiveModel& live, const Graph& whole, const Program& program,
                 const Sample& sample) {
  const std::vector<Floats>& inputs = sample.inputs;
  int steps = 1;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    steps = std::max(steps, static_cast<int>(inputs[i].size()) / program.inputs[i].tensor.size());
  Trace trace;
  for (const TensorId id : whole.outputs) trace.outputs.emplace_back(whole.tensors[id].size());
  for (int run = 0; run < steps; ++run) {
    std::vector<Floats> step;
    for (const Port& port : program.inputs) {
      const Shape& window = whole.tensors[whole.inputs[step.size()]].shape;
      step.push_back(
          permuted(inputs[step.size()], offsets_of_step(port.tensor.shape, window, run)));
    }
    const std::vector<Floats> outputs = live.run(step, sample.starts && run == 0).outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& port = program.outputs[i].tensor;
      const Tensor& window = whole.tensors[whole.outputs[i]];
      const int index = (run - port.cadence.first) / port.cadence.period;
      if (!port.cadence.includes(run) ||
          (port.shape != window.shape && index >= window.size() / port.size()))
        continue;
      auto value = outputs[i].begin();
      for (const int at : offsets_of_step(port.shape, window.shape, index))
        trace.outputs[i][at] = *value++;
    }
  }
  return trace;
}

}  // namespace

Playback::Run Playback::run(const Sample& sample) {
  return {program_.options.stream ? run_window(live_, graph_, program_, sample)
                                  : live_.run(sample.inputs, sample.starts),
          sample.starts};
}

}  // namespace kilonet::compiler
