// Finds the time axis, and lets recurrent layers carry their states.
#include "passes/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "passes/passes.hpp"
#include "passes/timeline.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// For each axis, the sets of inputs that have one length on it. Some may have it by chance, so
/// the largest set comes first.
std::vector<Timing> timings_of(const Graph& graph, int only_axis) {
  constexpr unsigned kMostSets = 16;
  std::vector<Timing> timings;
  for (const int axis : only_axis < 0 ? Axes{1, 0, 2, 3} : Axes{only_axis}) {
    const auto length_of = [&](TensorId id) {
      return axis < graph.tensors[id].rank() ? graph.tensors[id].shape[axis] : 1;
    };
    std::set<int> tried = {1};
    for (const TensorId first : graph.inputs) {
      const int steps = length_of(first);
      const bool is_new = tried.insert(steps).second;
      for (unsigned left_out = 0; is_new && left_out < kMostSets; ++left_out) {
        Timing timing = {axis, steps, {}};
        unsigned bits = left_out;
        for (const TensorId id : graph.inputs) {
          if (length_of(id) != steps) continue;
          if (bits % 2 == 0) timing.inputs.push_back(id);
          bits /= 2;
        }
        if (timing.inputs.empty()) break;
        timings.push_back(timing);
      }
    }
  }
  return timings;
}

/// The axes along which a layer slides before any takes the window whole, and whether each streams.
std::map<int, bool> sliding_axes(const Graph& graph, const StreamOptions& options) {
  std::map<int, bool> axes;
  for (const Timing& timing : timings_of(graph, -1)) {
    Timeline timeline(graph, timing, options);
    bool streams = true;
    try {
      timeline.one_step();
    } catch (const Refusal&) {
      streams = false;
    }
    if (timeline.slides() && !timeline.early_join()) axes[timing.axis] |= streams;
  }
  return axes;
}

/// Where layers slide along several axes, as over a spectrogram, time is the one that is open or
/// that a recurrent layer runs along. Returns -1 if there is no such choice to make.
int chosen_axis(const Graph& graph, const StreamOptions& options, bool is_recurrent) {
  const std::map<int, bool> sliding = sliding_axes(graph, options);
  if (sliding.size() < 2) return -1;
  if (sliding.count(options.open_axis) != 0) return options.open_axis;
  Axes streaming;
  std::vector<std::string> choices;
  for (const auto& [axis, streams] : sliding) {
    if (streams) streaming.push_back(axis);
    choices.push_back(fmt::format("--time-axis {}", axis));
  }
  if (streaming.empty()) return -1;
  if (is_recurrent && streaming.size() == 1) return streaming[0];
  refuse(
      "its layers slide along {} axes of the input {}, so the file does not tell which is time; "
      "say so with {}, counted from 0",
      sliding.size(), to_string(graph.tensors[graph.inputs[0]].shape), fmt::join(choices, " or "));
}

/// The first axis along which some layer slides is time, and its refusal is final. An input that
/// goes whole into a layer is taken for one without time, if that works. With no such axis, one
/// that pointwise layers keep will do.
Streamed along_time(const Graph& graph, const StreamOptions& options) {
  std::optional<Refusal> refusal;
  std::optional<Streamed> fallback;
  std::optional<Streamed> pointwise;
  std::optional<SourceLayer> joining;
  int found_axis = -1;
  for (const Timing& timing : timings_of(graph, options.time_axis)) {
    if (found_axis >= 0 && timing.axis != found_axis) break;
    Timeline timeline(graph, timing, options);
    try {
      Streamed result = timeline.one_step();
      if (timeline.slides() && !timeline.early_join()) return result;
      std::optional<Streamed>& spare = timeline.slides() ? fallback : pointwise;
      if (!spare && (timeline.slides() || timeline.weighs_steps())) spare = std::move(result);
    } catch (const Refusal& error) {
      if (timeline.met_edge_effect()) throw;
      if (timeline.slides() && !refusal) refusal = error;
    }
    if (timeline.slides()) found_axis = timing.axis;
    // A layer with weights takes all channels whole, so that axis is just not time.
    const std::optional<Node>& join = timeline.early_join();
    if (join && !joining && !is_weighted(join->operation) &&
        !is_one_of<op::Reshape>(join->operation))
      joining = join->source;
  }
  if (fallback) return *std::move(fallback);
  if (refusal) throw Refusal(*refusal);
  if (pointwise) return *std::move(pointwise);
  if (joining)
    refuse(
        "{}: it needs the whole window before any layer slides along it, so nothing can stream; {}",
        describe(*joining), kWithoutStream);
  if (options.time_axis >= 0)
    refuse(
        "no convolution, pooling or recurrent layer slides along axis {} of an input; give another "
        "--time-axis",
        options.time_axis);
  refuse("no convolution, pooling or recurrent layer slides along an axis of an input; {}",
         kWithoutStream);
}

/// For a recurrent layer that starts from 0 and whose last states nothing reads.
void restore_states(Graph& graph, Node& node, const op::Recurrent& layer) {
  Tensor state = graph.tensors[node.output()];
  state.shape = {state.shape.front(), state.shape.back()};
  state.view.reset();
  for (int i = 0; i < layer.states(); ++i) {
    if (i > 0 && !state.is_float()) {
      state.type = ElementType::kInt16;
      state.scaling = {{layer.memory_scale}};
    }
    node.inputs.push_back(graph.add(state.zeros()));
    node.outputs.push_back(graph.add(state));
  }
}

/// The tensors that only rearrange what the graph already carries.
std::set<TensorId> carried_tensors(const Graph& graph) {
  std::set<TensorId> carried;
  for (const State& state : graph.states) carried.insert(state.before);
  for (const Node& node : graph.nodes) {
    if (moves_values(node.operation) && carried.count(node.inputs[0]) != 0)
      carried.insert(node.output());
  }
  return carried;
}

void carry_states(Graph& graph, Node& node, const std::set<TensorId>& carried) {
  for (std::size_t i = 1; i < node.outputs.size(); ++i) {
    TensorId& initial = node.inputs[op::Recurrent::kFirstState + i - 1];
    if (carried.count(initial) != 0) continue;
    Tensor before = graph.tensors[initial];
    if (!before.data) {
      refuse(
          "its initial state is not a constant; if that is an input, pair it by --state "
          "OUTPUT=INPUT");
    }
    before.data.reset();
    graph.states.push_back({graph.add(before), node.outputs[i], initial});
    initial = graph.states.back().before;
  }
}

/// For a recurrent model that already takes one step.
void require_no_padding(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    const SlidingWindow* const window = window_of(node.operation);
    const Shape& input = graph.tensors[node.inputs[0]].shape;
    if (window != nullptr && input[1] == 1 && window->rows.is_padded() && input.size() <= 3)
      refuse("{}: it pads its single time step, so it cannot stream; {}", describe(node.source),
             kWithoutStream);
  }
}

}  // namespace

Graph with_shaped_inputs(Graph graph) {
  graph = remove_dead_nodes(std::move(graph));
  const std::vector<int> readers = graph.count_readers();
  for (const Node& node : graph.nodes) {
    Tensor& input = graph.tensors[node.inputs[0]];
    const Shape& shape = graph.tensors[node.output()].shape;
    if (is_one_of<op::Reshape>(node.operation) && readers[node.inputs[0]] == 1 &&
        std::count(graph.inputs.begin(), graph.inputs.end(), node.inputs[0]) != 0 &&
        input.shape == Shape{1, input.size()} && shape.size() > 2 && shape[1] > 1 &&
        shape[1] < input.size())
      input.shape = shape;
  }
  return graph;
}

Streamed streamed(Graph graph, StreamOptions options) {
  graph = remove_dead_nodes(std::move(graph));
  const std::set<TensorId> carried = carried_tensors(graph);
  int recurrent_steps = 0;
  for (Node& node : graph.nodes) {
    const auto* layer = std::get_if<op::Recurrent>(&node.operation);
    if (layer == nullptr) continue;
    concerning(describe(node.source), [&] {
      if (layer->backward)
        refuse("it runs backwards in time, so it cannot stream; {}", kWithoutStream);
      if (node.outputs.size() == 1) restore_states(graph, node, *layer);
      carry_states(graph, node, carried);
    });
    recurrent_steps = std::max(recurrent_steps, graph.tensors[node.inputs[0]].shape[1]);
  }
  if (recurrent_steps == 1 && options.time_axis < 0) {
    require_no_padding(graph);
    return {std::move(graph), 1, 1, false, options.reset_period};
  }
  if (options.time_axis < 0) options.time_axis = chosen_axis(graph, options, recurrent_steps > 0);
  return along_time(graph, options);
}

}  // namespace kilonet::compiler
