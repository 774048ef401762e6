#include "schedule/offer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "graph/layer_names.hpp"
#include "integers/filters.hpp"
#include "integers/rescaling.hpp"
#include "kernels/cpp_text.hpp"
#include "kernels/table.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Null if the node can be offered.
const char* obstacle_to_offer(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  const Tensor& output = operands.output();
  const auto* binary = std::get_if<op::Binary>(&operation);
  const auto* pool = std::get_if<op::Pool>(&operation);
  const bool is_sum = binary != nullptr && binary->kind == op::Binary::Kind::kAdd;
  if (!is_weighted(operation) && pool == nullptr && !is_sum)
    return "only convolutions, dense layers, pools and sums can";
  if (operands.input().type != output.type ||
      (!output.is_float() && output.type != ElementType::kInt8))
    return "only layers in int8 or float32 can";
  if (output.is_q() && (is_sum || (pool != nullptr && pool->average)))
    return "no sum or average in a Q format can";
  if (is_sum && operands.input(0).shape != operands.input(1).shape)
    return "only a sum of tensors of one shape can";
  if (window_of(operation) != nullptr && output.shape[0] != 1) return "only a batch of 1 can";
  return nullptr;
}

bool has_layer_in(const Node& node, const std::set<int>& layers) {
  const std::vector<SourceLayer> sources = sources_of(node);
  return std::any_of(sources.begin(), sources.end(),
                     [&](const SourceLayer& source) { return layers.count(source.index) != 0; });
}

void require_offer(const Graph& graph, const std::set<int>& layers) {
  std::string reason = "the model has no layer";
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!has_layer_in(*node, layers)) continue;
    const char* const obstacle = obstacle_to_offer({graph, *node});
    if (obstacle == nullptr) return;
    reason = fmt::format("{} cannot be offered; {}", describe(node->source), obstacle);
  }
  refuse("{}", reason);
}

/// Of a tensor that lies in a place of the model.
OpenTensor placed(Tensor tensor, const Shape& shape) {
  tensor.shape = shape;
  tensor.data.reset();
  const Floats& scales = tensor.scaling.scales;
  if (scales.size() > 1) return {tensor, strides_of(shape), 1, scales};
  return {tensor, strides_of(shape), scales.empty() ? 1 : scales[0]};
}

/// Values that no window slides over are rows of one pixel, unless they are a picture already.
OpenTensor as_picture(const Tensor& tensor, int channels) {
  const bool is_picture = tensor.rank() == 4 && tensor.shape[0] == 1 && tensor.shape[3] == channels;
  return placed(tensor, is_picture ? PictureShape::of(tensor.shape).dims()
                                   : Shape{tensor.size() / channels, 1, channels});
}

void add_weights(Offer& offer, const Operands& operands, AxisOrder order) {
  const WeightMatrix matrix = matrices_of(operands).front();
  const int height = offer.window.rows.slide.size;
  const int width = offer.window.columns.slide.size;
  const Shape shape = {matrix.channels, height, width, matrix.depth / height / width};
  const Axes axes(order.axes, order.axes + shape.size());
  const std::vector<int> places = walk_of(op::Transpose{axes}, shape).offsets();
  OpenTensor weights = {{"weights", operands.input().type, shape, {}, {}},
                        permuted(strides_of(permuted(shape, axes)), inverse(axes))};
  OpenTensor bias = {{"bias", ElementType::kFloat32, {matrix.channels}, {}, {}}, {1}};
  if (operands.input().is_float()) {
    weights.tensor.set_floats(permuted(real_weights(operands, matrix), places));
    bias.tensor.set_floats(real_bias(operands, matrix));
  } else {
    weights.tensor.set_integers(permuted(raw_weights(operands, matrix), places));
    bias.tensor.type = ElementType::kInt32;
    bias.tensor.set_integers(raw_bias(operands, matrix));
    bias.factor = operands.input().scale();
    for (int channel = 0; channel < matrix.channels; ++channel) {
      weights.channel_scales.push_back(operands.input(1).scale_of(channel));
      offer.multipliers.push_back(channel_rescale(operands, matrix, channel).multiplier);
    }
    bias.channel_scales = weights.channel_scales;
  }
  offer.inputs.insert(offer.inputs.end(), {weights, bias});
}

/// TFLite Micro's: to half the larger scale, with 20 more bits, and from there to the output.
std::vector<Multiplier> sum_multipliers(const Offer& offer) {
  const auto a = double(offer.inputs[0].factor);
  const auto b = double(offer.inputs[1].factor);
  const double common = 2 * std::max(a, b);
  return {to_multiplier(a / common), to_multiplier(b / common),
          to_multiplier(common / (0x1p20 * double(offer.outputs[0].factor)))};
}

const char* kind_of(const Operation& operation) {
  if (const auto* pool = std::get_if<op::Pool>(&operation))
    return pool->average ? "kAveragePool2D" : "kMaxPool2D";
  if (is_one_of<op::Binary>(operation)) return "kAdd";
  if (is_one_of<op::Dense>(operation)) return "kDense";
  return is_one_of<op::Conv>(operation) ? "kConv2D" : "kDepthwiseConv2D";
}

Offer offer_of(const Operands& operands, const Layer& own, AxisOrder weight_order) {
  const Operation& operation = operands.node.operation;
  const Tensor& output = operands.output();
  const int channels = output.rank() == 0 ? 1 : output.shape.back();
  Offer offer = {kind_of(operation)};
  if (is_one_of<op::Dense>(operation)) {
    const int rows = output.size() / channels;
    offer.inputs = {placed(operands.input(), {rows, 1, operands.input().size() / rows})};
    offer.outputs = {placed(output, {rows, 1, channels})};
  } else {
    for (const TensorId id : own.inputs) {
      const Tensor& input = operands.graph.tensors[id];
      offer.inputs.push_back(as_picture(input, input.rank() == 0 ? 1 : input.shape.back()));
    }
    offer.outputs = {as_picture(output, channels)};
  }
  if (const SlidingWindow* window = window_of(operation)) offer.window = *window;
  offer.raw_bounds = *activation_of(operation);
  if (!output.is_float()) {
    const auto [low, high] = bounds_of(offer.raw_bounds, output);
    offer.raw_bounds = {static_cast<float>(low), static_cast<float>(high)};
    if (is_one_of<op::Binary>(operation)) offer.multipliers = sum_multipliers(offer);
  }
  if (is_weighted(operation)) add_weights(offer, operands, weight_order);
  return offer;
}

Layer custom_layer(const op::Custom& custom, const Operands& operands) {
  constexpr int kCustomStackBytes = 224;  // A guess, since the kernel is the application's.
  Offer offer = {"kCustom"};
  offer.custom_name = custom.name;
  offer.options = custom.options;
  const auto list = [&](const std::vector<TensorId>& ids, std::vector<OpenTensor>& open) {
    std::vector<std::string> types;
    for (const TensorId id : ids) {
      const Tensor& tensor = operands.graph.tensors[id];
      if (tensor.rank() > kMostAxes)
        refuse("{} has over {} dimensions; use fewer", literal(tensor.name), kMostAxes);
      open.push_back(placed(tensor, tensor.shape));
      types.push_back(fmt::format("Tensor<{}, {}>", to_cpp(tensor.type), tensor.size()));
    }
    return fmt::format("List<{}>", fmt::join(types, ", "));
  };
  Layer layer;
  layer.name = "CustomOperator";
  layer.kernel = "custom";
  layer.stack_bytes = kCustomStackBytes;
  layer.arguments = {list(operands.node.inputs, offer.inputs),
                     list(operands.node.outputs, offer.outputs)};
  layer.inputs = operands.node.inputs;
  layer.offer = std::make_shared<Offer>(std::move(offer));
  return layer;
}

}  // namespace

std::set<int> layers_to_offer(const Graph& graph, const std::vector<std::string>& lists) {
  std::set<int> layers;
  for (const std::string& list : lists) {
    for (const std::set<int>& item : layers_listed(graph, list == "all" ? ".." : list)) {
      require_offer(graph, item);
      layers.insert(item.begin(), item.end());
    }
  }
  return layers;
}

bool is_offered(const Operands& operands, const OffloadOptions& options) {
  return has_layer_in(operands.node, options.layers) && obstacle_to_offer(operands) == nullptr;
}

std::vector<Layer> offered_layers(const Operands& operands, Tuning tuning, AxisOrder weight_order) {
  if (const auto* custom = std::get_if<op::Custom>(&operands.node.operation))
    return {custom_layer(*custom, operands)};
  tuning.needs_blocks = true;
  std::vector<Layer> layers = candidates_for(operands, tuning);
  const auto offer = std::make_shared<Offer>(offer_of(operands, layers.front(), weight_order));
  for (Layer& layer : layers) {
    layer.leads.clear();
    layer.banding = {};
    layer.offer = offer;
  }
  return layers;
}

}  // namespace kilonet::compiler
