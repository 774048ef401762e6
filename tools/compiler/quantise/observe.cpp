#include "quantise/observe.hpp"

#include <algorithm>
#include <cmath>

#include "evaluate/evaluate.hpp"
#include "evaluate/floats.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

void record(const Tensor& tensor, Observed& observed) {
  const Floats values = tensor.floats();
  observed.histogram.add(values);
  Floats& peaks = observed.channel_peaks;
  peaks.resize(tensor.shape.empty() ? 1 : tensor.shape.back());
  for (std::size_t first = 0; first < values.size(); first += peaks.size()) {
    for (std::size_t i = 0; i < peaks.size(); ++i)
      peaks[i] = std::max(peaks[i], std::abs(values[first + i]));
  }
}

/// Moments are costly, so the later the sample, the fewer are taken: 256 in each doubling of their
/// count. Each stands for those left out, and one that is left out has the weight 0.
double weight_of(std::size_t index) {
  std::size_t stride = 1;
  while (index >= 512 * stride) stride *= 2;
  return is_picked(index, stride) ? static_cast<double>(stride) : 0;
}

void record(const Operands& operands, double weight, Observations& seen) {
  const Node& node = operands.node;
  for (const TensorId id : node.outputs) record(operands.graph.tensors[id], seen.tensors[id]);
  std::vector<Floats> traces;
  if (is_one_of<op::Recurrent>(node.operation)) {
    traces = compute_floats(operands);
    seen.tensors[node.output()].histogram.add(traces[3]);
    seen.memories[node.output()].add(traces[4]);
  }
  if (weight == 0) return;
  for (const WeightMatrix& matrix : matrices_of(operands)) {
    const SlidingWindow* const window = window_of(node.operation);
    const std::pair key(node.output(), matrix.index);
    if (seen.moments.count(key) == 0)
      seen.moments.emplace(key,
                           Moments(matrix, matrix.transposed ? operands.input().shape.back() : 1));
    seen.moments.at(key).add(window != nullptr   ? patches_of(*window, operands)
                             : matrix.index == 1 ? operands.input().floats()
                                                 : traces[3],
                             weight);
  }
}

}  // namespace

bool is_picked(std::size_t index, std::size_t stride) {
  return index % stride == (index / stride * 2'654'435'761U >> 8) % stride;
}

Observations observe(const Graph& graph, const Samples& samples, bool with_moments) {
  Observations seen;
  seen.rows = samples.rows();
  Evaluator evaluator(graph);
  const Graph& values = evaluator.graph();
  samples.for_each(
      with_moments ? "calibrating weights" : "calibrating ranges", [&](const Sample& sample) {
        if (sample.starts) evaluator.reset();
        evaluator.run(sample.inputs);
        const double weight = with_moments ? weight_of(seen.runs) : 0;
        ++seen.runs;
        for (const TensorId id : graph.inputs) record(values.tensors[id], seen.tensors[id]);
        for (const State& state : graph.states)
          record(values.tensors[state.before], seen.tensors[state.before]);
        for (const Node& node : graph.nodes)
          concerning(describe(node.source), [&] { record({values, node}, weight, seen); });
      });
  for (auto& entry : seen.moments) entry.second.finish();
  return seen;
}

}  // namespace kilonet::compiler
