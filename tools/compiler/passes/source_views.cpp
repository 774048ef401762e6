#include "passes/source_views.hpp"

#include <map>
#include <set>

namespace kilonet::compiler {
namespace {

/// The walk with these offsets, which start at 0. Each axis is the longest evenly spaced run.
std::optional<Walk> walk_with(const std::vector<int>& offsets) {
  Walk walk;
  for (std::size_t inner = 1; inner < offsets.size();) {
    const int stride = offsets[inner];
    int count = 2;
    while (count * inner < offsets.size() && offsets[count * inner] == count * stride) ++count;
    walk.shape.insert(walk.shape.begin(), count);
    walk.strides.insert(walk.strides.begin(), stride);
    inner *= count;
  }
  return walk.offsets() == offsets ? std::optional(walk) : std::nullopt;
}

}  // namespace

SourceView plain_view(const SourceLayer& layer, const Shape& shape) {
  return {layer.index, shape, {{size_of(shape)}, {1}}};
}

std::optional<SourceView> seen_through(std::optional<SourceView> view, const Walk& walk) {
  if (!view || walk.is_one_run()) return view;
  if (view->walk.is_one_run()) return SourceView{view->layer, view->shape, walk};
  const std::vector<int> places = walk.offsets();
  const std::optional<Walk> both = walk_with(permuted(places, view->walk.offsets()));
  if (!both) return {};
  return SourceView{view->layer, view->shape, *both};
}

Graph with_source_views(Graph graph) {
  std::map<TensorId, int> layers;
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.outputs) layers[id] = node.source.index;
  }
  std::set<TensorId> leaving(graph.outputs.begin(), graph.outputs.end());
  for (const State& state : graph.states) leaving.insert(state.after);
  // A Reshape reads the first tensor with its values, so another layer may read a result from
  // before its own layer's last Reshape.
  std::map<TensorId, Shape> last_shapes;

  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (const TensorId id : node->outputs) {
      Tensor& tensor = graph.tensors[id];
      const Shape& shape = last_shapes.emplace(id, tensor.shape).first->second;
      if (!tensor.view && leaving.count(id) != 0) tensor.view = plain_view(node->source, shape);
    }
    const std::optional<SourceView>& view = graph.tensors[node->output()].view;
    for (const TensorId id : node->inputs) {
      Tensor& input = graph.tensors[id];
      const auto layer = layers.find(id);
      if (layer == layers.end() || layer->second != node->source.index) {
        leaving.insert(id);
      } else if (is_one_of<op::Reshape>(node->operation)) {
        last_shapes.emplace(id, last_shapes[node->output()]);
        if (!input.view) input.view = view;
      } else if (const auto* transpose = std::get_if<op::Transpose>(&node->operation)) {
        if (!input.view) input.view = seen_through(view, walk_of(*transpose, input.shape));
      }
    }
  }
  return graph;
}

std::optional<SourceView> one_step_of(SourceView view, int steps, int stride) {
  // The walk's axes may have been joined, so the steps may lie within one.
  Walk& walk = view.walk;
  int after = size_of(walk.shape);
  for (std::size_t axis = 0; axis < walk.shape.size(); ++axis) {
    after /= walk.shape[axis];
    const int own = walk.strides[axis];
    if (own <= 0 || stride % own != 0 || walk.shape[axis] % (stride / own * steps) != 0) continue;
    const std::vector<int> strides = strides_of(view.shape);
    for (std::size_t time = 0; time < strides.size(); ++time) {
      if (view.shape[time] != steps || strides[time] != stride / own * after) continue;
      view.shape[time] = 1;
      walk.shape[axis] /= steps;
      for (int& other : walk.strides) other /= other >= stride * steps ? steps : 1;
      return view;
    }
  }
  return std::nullopt;
}

}  // namespace kilonet::compiler
