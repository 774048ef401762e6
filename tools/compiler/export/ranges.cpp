#include "export/ranges.hpp"

#include <algorithm>
#include <cmath>

#include "evaluate/evaluate.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"
#include "train/cut.hpp"

namespace kilonet::compiler {
namespace {

void widen(Activation& range, Activation other) {
  range = {std::min(range.low, other.low), std::max(range.high, other.high)};
}

/// Whether a layer works with any scales. The others have fixed ones, or tables that are made for
/// them.
bool takes_any_scale(const Operation& operation) {
  return is_weighted(operation) || moves_values(operation) || converts(operation) ||
         is_one_of<op::Binary, op::Pool, op::Reduce, op::Pad>(operation);
}

/// What would compute otherwise if all tensors of the format had the range. Empty if nothing would.
std::string obstacle_to(Activation range, const Tensor& format, const Graph& graph,
                        const Graph& learnt) {
  const auto has_format = [&](TensorId id) { return graph.tensors[id].has_format_of(format); };
  for (const TensorId id : graph.inputs) {
    if (has_format(id)) return "the input " + literal(graph.tensors[id].name);
  }
  for (const State& state : graph.states) {
    if (has_format(state.before)) return "the state " + literal(graph.tensors[state.before].name);
  }
  const std::set<TensorId> head = head_tensors(graph);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    for (const TensorId id : node.inputs) {
      if (has_format(id) && (is_one_of<op::Recurrent>(node.operation) ||
                             (graph.tensors[id].data && !is_weighted(node.operation))))
        return describe(node.source);
    }
    if (!has_format(node.output())) continue;
    if (head.count(node.output()) == 0 && !takes_any_scale(node.operation))
      return describe(node.source);
    // The old range may do the work of a ReLU.
    const Activation* const stated = activation_of(node.operation);
    const Activation* const meant = activation_of(learnt.nodes[i].operation);
    if (stated != nullptr && stated->is_none() &&
        (range.low < meant->low || range.high > 1.005F * meant->high))
      return describe(node.source);
  }
  return "";
}

}  // namespace

Activation range_of(const Tensor& tensor) {
  const auto [lowest, highest] = limits_of(tensor.type);
  const auto real = [&](int raw) {
    return tensor.scale() * static_cast<float>(raw - tensor.zero_point());
  };
  return {real(lowest), real(highest)};
}

/// As TensorFlow Lite has them: int16 is symmetric.
Scaling scaling_for(Activation range, ElementType type) {
  widen(range, {0, 0});
  if (type == ElementType::kInt16) return {{std::max(-range.low, range.high) / INT16_MAX}};
  const float scale = (range.high - range.low) / 255;
  return {{scale}, static_cast<int>(std::lround(-range.low / scale)) + limits_of(type).low};
}

Graph with_learnt(const Graph& graph, const Parameters& parameters,
                  const std::vector<LearntTensor>& tensors) {
  Graph real = in_float(graph);
  // A bias that was set apart has another origin than the graph gives it.
  for (Node& node : real.nodes) {
    for (std::size_t bias = 2; bias < node.inputs.size(); bias += 2) {
      if (const Parameter* const own = parameters.of(node, bias))
        node.inputs[bias] = real.add(own->tensor);
    }
  }
  for (Tensor& tensor : real.tensors) {
    for (const LearntTensor& learnt : tensors) {
      if (tensor.origin && tensor.origin->stored == learnt.stored)
        tensor.set_floats(permuted(learnt.values, tensor.origin->elements));
    }
  }
  return real;
}

bool has_ranges(const Graph& graph) {
  const std::set<TensorId> head = head_tensors(graph);
  return std::any_of(head.begin(), head.end(),
                     [&](TensorId id) { return !graph.tensors[id].scaling.scales.empty(); });
}

std::vector<WiderFormat> wider_formats(const Graph& graph, const Graph& learnt,
                                       const Samples& samples) {
  std::vector<Activation> seen(learnt.tensors.size(), {0, 0});
  Evaluator evaluator(learnt);
  samples.for_each("finding ranges", [&](const Sample& sample) {
    if (sample.starts) evaluator.reset();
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
    if (output.scaling.scales.empty() || head.count(node.output()) == 0 ||
        std::any_of(formats.begin(), formats.end(), is_known))
      continue;
    Activation range = range_of(output);
    for (TensorId id = 0; id < graph.tensors.size(); ++id) {
      if (graph.tensors[id].has_format_of(output) && head.count(id) != 0) widen(range, seen[id]);
    }
    const Scaling scaling = scaling_for(range, output.type);
    // Less than a step at each end is rounding, so the fixed formats of softmax and tanh stay.
    if (scaling.scales[0] <= 1.005F * output.scale()) continue;
    if (const std::string obstacle = obstacle_to(range, output, graph, learnt); !obstacle.empty()) {
      refuse(
          "{} now needs {:.2f} times its range, but shares that range with {}, which needs it as "
          "it is; "
          "export to .npz, and quantise the float model again",
          describe(node.source), scaling.scales[0] / output.scale(), obstacle);
    }
    formats.push_back({output, scaling});
  }
  return formats;
}

}  // namespace kilonet::compiler
