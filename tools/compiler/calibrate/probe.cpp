#include "calibrate/probe.hpp"

#include "evaluate/evaluate.hpp"
#include "evaluate/noise.hpp"
#include "quantise/rescaling.hpp"

namespace kilonet::compiler {

Probe::Probe(const Graph& graph, const Samples& samples) {
  const std::size_t count = graph.states.empty() ? 32 : 512;
  const std::size_t stride = graph.states.empty() ? detail::divide_up(samples.size(), count) : 1;
  Evaluator evaluator(graph);
  std::size_t index = 0;
  samples.for_each("choosing samples", [&](const Sample& sample) {
    if (index++ % stride != 0 || samples_.size() == count) return;
    if (sample.starts) evaluator.reset();
    samples_.push_back(sample);
    outputs_.push_back(evaluator.run(sample.inputs));
  });
}

double Probe::noise_of(const Graph& quantised) const {
  const auto round = [&](TensorId id, Floats& values) {
    const Tensor& tensor = quantised.tensors[id];
    if (tensor.is_float()) return;
    for (float& value : values)
      value = tensor.scale() * static_cast<float>(nearest_raw(value, tensor) - tensor.zero_point());
  };
  Evaluator evaluator(dequantised(quantised));
  std::vector<Noise> noises(quantised.outputs.size());
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (samples_[i].starts) evaluator.reset();
    const std::vector<Floats> outputs = evaluator.run(samples_[i].inputs, round);
    for (std::size_t port = 0; port < outputs.size(); ++port)
      noises[port].add(outputs_[i][port], outputs[port]);
  }
  double total = 0;
  for (const Noise& noise : noises) total += noise.share();
  return total;
}

}  // namespace kilonet::compiler
