#include "export/ranges.hpp"

#include <algorithm>
#include <cmath>

#include "evaluate/evaluate.hpp"
#include "train/cut.hpp"

namespace kilonet::compiler {
namespace {

void widen(Activation& range, Activation other) {
  range = {std::min(range.low, other.low), std::max(range.high, other.high)};
}

Activation range_of(const Tensor& tensor) {
  const auto [lowest, highest] = limits_of(tensor.type);
  const auto real = [&](int raw) {
    return tensor.scale() * static_cast<float>(raw - tensor.zero_point());
  };
  return {real(lowest), real(highest)};
}

/// As TensorFlow Lite has them: int16 is symmetric.
Scaling scaling_of(Activation range, ElementType type) {
  if (type == ElementType::kInt16) return {{std::max(-range.low, range.high) / INT16_MAX}};
  const float scale = (range.high - range.low) / 255;
  return {{scale}, static_cast<int>(std::lround(-range.low / scale)) + limits_of(type).low};
}

}  // namespace

Graph with_learnt(const Graph& graph, const std::vector<LearntTensor>& tensors) {
  Graph real = in_float(graph);
  for (Tensor& tensor : real.tensors) {
    for (const LearntTensor& learnt : tensors) {
      if (tensor.origin && tensor.origin->index == learnt.index)
        tensor.set_floats(permuted(learnt.values, tensor.origin->elements));
    }
  }
  return real;
}

std::vector<WiderFormat> wider_formats(const Graph& graph, const Graph& learnt,
                                       const Samples& samples) {
  std::vector<Activation> seen(learnt.tensors.size(), {0, 0});
  Evaluator evaluator(learnt);
  samples.for_each("finding ranges", [&](const Sample& sample) {
    evaluator.run(sample.inputs, [&](TensorId id, const Floats& values) {
      for (const float value : values) widen(seen[id], {value, value});
    });
  });

  const std::set<TensorId> head = head_tensors(graph);
  std::vector<WiderFormat> formats;
  for (const Node& node : graph.nodes) {
    const Tensor& output = graph.tensors[node.output()];
    const auto is_known = [&](const WiderFormat& format) {
      return format.old.has_format_of(output);
    };
    if (output.is_float() || head.count(node.output()) == 0 ||
        std::any_of(formats.begin(), formats.end(), is_known))
      continue;
    Activation range = range_of(output);
    bool is_shared = false;
    for (TensorId id = 0; id < graph.tensors.size(); ++id) {
      if (graph.tensors[id].has_format_of(output)) widen(range, seen[id]);
    }
    for (const Node& reader : graph.nodes) {
      for (const TensorId id : reader.inputs)
        is_shared = is_shared || (head.count(id) == 0 && graph.tensors[id].has_format_of(output));
    }
    const Scaling scaling = scaling_of(range, output.type);
    // Less than a step at each end is rounding, so the fixed formats of softmax and tanh stay.
    if (scaling.scales[0] > 1.005F * output.scale())
      formats.push_back({output, scaling, is_shared});
  }
  return formats;
}

}  // namespace kilonet::compiler
