#include "passes/cut.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "graph/layer_names.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Whether a node only serves its readers, whichever layer it came from.
bool follows_readers(const Node& node) {
  return is_one_of<op::Reshape, op::RingPush, op::RingRead>(node.operation);
}

int assigned_group(const Node& node, const Grouping& grouping) {
  std::optional<SourceLayer> named;
  for (const SourceLayer& source : sources_of(node)) {
    if (grouping.groups.count(source.index) == 0) continue;
    if (named && grouping.groups.at(named->index) != grouping.groups.at(source.index))
      refuse("{} and {} run as one; put both in one group", describe(*named), describe(source));
    named = source;
  }
  return named ? grouping.groups.at(named->index) : grouping.rest;
}

class Cutter {
 public:
  Cutter(const Graph& graph, const Grouping& grouping)
      : graph_(graph),
        last_(grouping.count - 1),
        first_reader_(graph.tensors.size(), last_),
        last_reader_(graph.tensors.size(), -1),
        writer_(graph.tensors.size(), -1) {
    cut_.nodes.resize(graph.nodes.size());
    for (const State& state : graph.states) left_.insert(state.after);
    for (std::size_t i = graph.nodes.size(); i-- > 0;) assign(graph.nodes[i], grouping, i);
    for (const TensorId id : graph.inputs) writer_[id] = 0;
    for (const State& state : graph.states)
      cut_.states.push_back(writer_[state.before] = first_reader_[state.before]);
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) connect(graph.nodes[i], cut_.nodes[i]);
    for (std::size_t i = 0; i < graph.states.size(); ++i) keep(graph.states[i], cut_.states[i]);
    for (const TensorId id : graph.outputs) last_reader_[id] = last_;
  }

  Cut finish() {
    for (int group = 0; group <= last_; ++group) require_work(group);
    for (int group = 0; group < last_; ++group) {
      std::vector<TensorId>& link = cut_.links.emplace_back();
      for (TensorId id = 0; id < writer_.size(); ++id) {
        if (writer_[id] >= 0 && writer_[id] <= group && last_reader_[id] > group)
          link.push_back(id);
      }
      if (link.empty()) refuse("nothing passes from group {} to the next; cut elsewhere", group);
    }
    return std::move(cut_);
  }

 private:
  /// A Transpose may have moved far from its layer.
  void assign(const Node& node, const Grouping& grouping, std::size_t index) {
    int needed = last_;
    for (const TensorId id : node.outputs) needed = std::min(needed, first_reader_[id]);
    int group = follows_readers(node) ? needed : assigned_group(node, grouping);
    if (is_one_of<op::Transpose>(node.operation)) group = std::min(group, needed);
    if (is_one_of<op::Reshape, op::Transpose>(node.operation) && left_.count(node.output()) != 0) {
      left_.insert(node.inputs[0]);
      return;  // It joins its input's writer.
    }
    for (const TensorId id : node.inputs) first_reader_[id] = std::min(first_reader_[id], group);
    cut_.nodes[index] = group;
  }

  void connect(const Node& node, int& group) {
    // A ring stays in its group, and only the steps that are recalled from it leave.
    if (is_one_of<op::RingRead>(node.operation)) group = writer_[node.inputs[0]];
    if (is_one_of<op::Transpose, op::Reshape>(node.operation))
      group = std::max(group, writer_[node.inputs[0]]);
    for (const TensorId id : node.inputs) {
      if (writer_[id] > group) {
        refuse(
            "{} in group {} reads {} in group {}, which runs later; give the groups in the order "
            "that they run, with each layer after those that it reads, and name all if the others "
            "lie on both sides",
            describe(node.source), group, describe(layers_.at(id)), writer_[id]);
      }
      last_reader_[id] = std::max(last_reader_[id], group);
    }
    const bool renames =
        is_one_of<op::Reshape>(node.operation) && layers_.count(node.inputs[0]) != 0;
    for (const TensorId id : node.outputs) {
      writer_[id] = group;
      layers_[id] = renames ? layers_.at(node.inputs[0]) : node.source;
    }
  }

  void keep(const State& state, int group) {
    if (writer_[state.after] > group) {
      refuse("group {} reads the state {}, and group {} writes it; put both layers in one group",
             group, literal(graph_.tensors[state.before].name), writer_[state.after]);
    }
    last_reader_[state.after] = std::max(last_reader_[state.after], group);
  }

  void require_work(int group) const {
    for (std::size_t i = 0; i < graph_.nodes.size(); ++i) {
      if (cut_.nodes[i] == group && !follows_readers(graph_.nodes[i])) return;
    }
    refuse("no layer of group {} computes anything; give it one that does", group);
  }

  const Graph& graph_;
  int last_;
  /// Groups by tensor. A constant has no writer.
  std::vector<int> first_reader_;
  std::vector<int> last_reader_;
  std::vector<int> writer_;
  /// The next values of states, under any shape.
  std::set<TensorId> left_;
  /// The layer that gives a tensor its values.
  std::map<TensorId, SourceLayer> layers_;
  Cut cut_;
};

template <typename Item>
std::vector<Item> those_in(int group, const std::vector<Item>& items,
                           const std::vector<int>& groups) {
  std::vector<Item> kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (groups[i] == group) kept.push_back(items[i]);
  }
  return kept;
}

}  // namespace

Cut plan_cut(const Graph& graph, const Grouping& grouping) {
  return Cutter(graph, grouping).finish();
}

Graph group_of(Graph graph, const Cut& cut, int group) {
  graph.nodes = those_in(group, graph.nodes, cut.nodes);
  graph.states = those_in(group, graph.states, cut.states);
  if (group > 0) graph.inputs = cut.links[group - 1];
  if (group < static_cast<int>(cut.links.size())) graph.outputs = cut.links[group];
  verify(graph);
  return graph;
}

}  // namespace kilonet::compiler
