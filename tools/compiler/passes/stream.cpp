// Follows the time axis from the inputs through every node, and gives it size 1.
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "passes/passes.hpp"
#include "passes/state.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kRemedy = "compile it without --stream";

/// Where the time axis goes: an axis of the output, or nowhere if only the latest step is kept.
using Course = std::optional<int>;

void require_one_step(bool holds) {
  if (!holds) refuse("it works across time steps, so it cannot stream; {}", kRemedy);
}

Course through_reshape(op::Reshape& reshape, const Shape& input, int axis) {
  const std::vector<int> strides = strides_of(reshape.shape);
  for (int found = 0; found < static_cast<int>(strides.size()); ++found) {
    if (reshape.shape[found] == input[axis] && strides[found] == strides_of(input)[axis]) {
      reshape.shape[found] = 1;
      return found;
    }
  }
  refuse("it joins time steps, so it cannot stream; {}", kRemedy);
}

Course through_slice(Span& span, int steps, int axis) {
  const bool latest = span.count == 1 && span.start == steps - 1;
  require_one_step(latest || (span.start == 0 && span.step == 1 && span.count == steps));
  span = {0, 1, 1};
  return latest ? Course() : axis;
}

/// Also makes the operation suit a single step.
Course follow(Operation& operation, const Shape& input, int axis) {
  const bool is_last = axis + 1 == static_cast<int>(input.size());
  if (auto* reshape = std::get_if<op::Reshape>(&operation))
    return through_reshape(*reshape, input, axis);
  if (auto* slice = std::get_if<op::Slice>(&operation))
    return through_slice(slice->spans[axis], input[axis], axis);
  if (auto* transpose = std::get_if<op::Transpose>(&operation))
    return inverse(transpose->order)[axis];
  if (const SlidingWindow* window = window_of(operation)) {
    require_one_step(!is_last &&
                     (axis == 0 || (axis == 1 ? window->rows : window->columns).is_pointwise()));
  } else if (is_one_of<op::Recurrent>(operation)) {
    require_one_step(axis == 1);
  } else if (auto* reduce = std::get_if<op::Reduce>(&operation)) {
    require_one_step(std::count(reduce->axes.begin(), reduce->axes.end(), axis) == 0);
  } else if (auto* pad = std::get_if<op::Pad>(&operation)) {
    require_one_step(pad->before[axis] == 0 && pad->after[axis] == 0);
  } else if (auto* gather = std::get_if<op::Gather>(&operation)) {
    require_one_step(gather->axis != axis);
  } else if (auto* concat = std::get_if<op::Concat>(&operation)) {
    require_one_step(concat->axis != axis);
  } else if (!is_one_of<op::Unary, op::Binary>(operation)) {
    require_one_step(!is_last);
  }
  return axis;
}

class Timeline {
 public:
  /// Time is `axis` of these inputs.
  Timeline(Graph graph, int axis, const std::vector<TensorId>& inputs) : graph_(std::move(graph)) {
    for (const TensorId id : inputs) time_axes_[id] = axis;
    for (const State& state : graph_.states) evolving_.insert(state.before);
  }

  Graph one_step() {
    for (Node& node : graph_.nodes) concerning(describe(node.source), [&] { visit(node); });
    for (const State& state : graph_.states) {
      if (time_axes_.count(state.after) != 0) refuse("a state has the time axis; {}", kRemedy);
    }
    for (const auto& [id, axis] : time_axes_) graph_.tensors[id].shape[axis] = 1;
    return std::move(graph_);
  }

 private:
  void visit(Node& node) {
    const bool recurrent = is_one_of<op::Recurrent>(node.operation);
    const auto end = recurrent ? node.inputs.begin() + 1 : node.inputs.end();
    const auto timed = std::find_if(node.inputs.begin(), end,
                                    [&](TensorId id) { return time_axes_.count(id) != 0; });
    if (recurrent) evolving_.insert(node.outputs.begin() + 1, node.outputs.end());
    if (timed == end) {
      if (recurrent)
        refuse("its steps are not those of an input, so it cannot stream; {}", kRemedy);
      for (const TensorId id : node.inputs) {
        if (evolving_.count(id) != 0) evolving_.insert(node.output());
      }
      return;
    }
    const int axis = time_axes_[*timed];
    for (auto id = node.inputs.begin();
         id != end && is_one_of<op::Binary, op::Concat>(node.operation); ++id) {
      const auto other = time_axes_.find(*id);
      require_one_step(other != time_axes_.end()
                           ? other->second == axis
                           : graph_.tensors[*id].shape[axis] == 1 && evolving_.count(*id) == 0);
    }
    if (const Course course = follow(node.operation, graph_.tensors[*timed].shape, axis)) {
      time_axes_[node.output()] = *course;
    } else {
      evolving_.insert(node.output());
    }
  }

  Graph graph_;
  std::map<TensorId, int> time_axes_;
  /// Tensors without a time axis, whose values for a whole window are known only at its end.
  std::set<TensorId> evolving_;
};

/// Tries each axis that has the length of time, in as many inputs as it can. Others may have that
/// length by chance.
Graph with_one_step(const Graph& graph, int steps) {
  constexpr unsigned kMostTries = 16;
  std::optional<Refusal> first_refusal;
  for (const int axis : {1, 0, 2, 3}) {
    for (unsigned left_out = 0; left_out < kMostTries; ++left_out) {
      std::vector<TensorId> inputs;
      unsigned bits = left_out;
      for (const TensorId id : graph.inputs) {
        const Tensor& input = graph.tensors[id];
        if (axis >= input.rank() || input.shape[axis] != steps) continue;
        if (bits % 2 == 0) inputs.push_back(id);
        bits /= 2;
      }
      if (inputs.empty()) break;
      try {
        return Timeline(graph, axis, inputs).one_step();
      } catch (const Refusal& refusal) {
        if (!first_refusal) first_refusal = refusal;
      }
    }
  }
  if (first_refusal) throw Refusal(*first_refusal);
  // Some layer changes the count of steps. Following the first input's longest axis finds it.
  const Shape& shape = graph.tensors[graph.inputs[0]].shape;
  const auto longest = std::max_element(shape.begin(), shape.end());
  if (shape.size() > 2)
    return Timeline(graph, static_cast<int>(longest - shape.begin()), {graph.inputs[0]}).one_step();
  refuse("no input has an axis for the {} steps of its recurrent layer; {}", steps, kRemedy);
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

}  // namespace

Graph streamed(Graph graph) {
  graph = remove_dead_nodes(std::move(graph));
  const std::set<TensorId> carried = carried_tensors(graph);
  int steps = 0;
  for (Node& node : graph.nodes) {
    const auto* layer = std::get_if<op::Recurrent>(&node.operation);
    if (layer == nullptr) continue;
    concerning(describe(node.source), [&] {
      if (layer->backward) refuse("it runs backwards in time, so it cannot stream; {}", kRemedy);
      carry_states(graph, node, carried);
    });
    steps = std::max(steps, graph.tensors[node.inputs[0]].shape[1]);
  }
  if (steps == 0) refuse("only recurrent layers stream, and it has none; {}", kRemedy);
  if (steps > 1) return with_one_step(graph, steps);
  for (Node& node : graph.nodes) {
    const SlidingWindow* const window = window_of(node.operation);
    const Shape& input = graph.tensors[node.inputs[0]].shape;
    concerning(describe(node.source), [&] {
      require_one_step(window == nullptr || input[1] > 1 || !window->rows.is_padded() ||
                       input.size() > 3);
    });
  }
  return graph;
}

}  // namespace kilonet::compiler
