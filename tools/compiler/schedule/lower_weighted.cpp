// Dense and the convolutions: which layer, and which weight layout.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "kilonet/layers/conv2d.hpp"
#include "kilonet/layers/depthwise_conv2d.hpp"
#include "quantise/filters.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"

namespace kilonet::compiler {
namespace {

using layout::Results;

struct Packed {
  std::string layout;  ///< As C++; empty for the default, Plain.
  std::string family;
  bool has_panel;
  std::vector<Word> words;
};

template <typename Layout>
std::optional<Packed> pack(const Filters& filters, const std::string& family,
                           const std::string& arguments) {
  for (const layout::Int8Channel& channel : filters.channels()) {
    if (!Layout::holds(channel, filters.shape().depth)) return std::nullopt;
  }
  Packed packed = {arguments.empty() ? "" : fmt::format("layout::{}<{}>", family, arguments),
                   family, detail::kHasPanel<Layout>,
                   std::vector<Word>(static_cast<std::size_t>(Layout::words(filters.shape())))};
  Layout::pack(filters.channels().data(), filters.shape(), packed.words.data());
  return packed;
}

Packed pack_plain(const Filters& filters) {
  return pack<layout::Plain<Int8, Int8, Int8>>(filters, "Plain", "").value();
}

/// The assembly's loop counts and offsets reach this far.
bool suits_tiles(const Filters& filters, Target target) {
  return target == Target::kCortexM4 && filters.shape().channels < (1 << 16) &&
         filters.shape().depth < (1 << 20);
}

/// The fastest layout that is exact for these weights.
template <int Block>
Packed pack_blocks(const Filters& filters) {
  std::optional<Packed> packed;
  if (filters.rectified()) {
    packed = pack<layout::Paired<Block, Results::kRectified>>(
        filters, "Paired", fmt::format("{}, layout::Results::kRectified", Block));
  }
  if (!packed) {
    packed = pack<layout::Paired<Block, Results::kSigned>>(
        filters, "Paired", fmt::format("{}, layout::Results::kSigned", Block));
  }
  if (!packed) packed = pack<layout::Split<Block>>(filters, "Split", std::to_string(Block));
  return packed ? *std::move(packed) : pack_plain(filters);
}

/// Four pixels at a time take blocks of two channels; single pixels take the widest there is.
Packed pack_matrix(const Filters& filters, int pixels, Target target) {
  if (!suits_tiles(filters, target)) return pack_plain(filters);
  constexpr Packed (*kByBlock[])(const Filters&) = {pack_blocks<1>, pack_blocks<2>, pack_blocks<3>,
                                                    pack_blocks<4>};
  const int widest = pixels >= detail::kPanelPixels ? 2 : 4;
  return kByBlock[std::min(filters.shape().channels, widest) - 1](filters);
}

Packed pack_taps(const Filters& filters, Target target) {
  if (!suits_tiles(filters, target)) return pack_plain(filters);
  std::optional<Packed> packed =
      filters.rectified()
          ? pack<layout::Taps<Results::kRectified>>(filters, "Taps", "layout::Results::kRectified")
          : pack<layout::Taps<Results::kSigned>>(filters, "Taps", "layout::Results::kSigned");
  return packed ? *std::move(packed) : pack_plain(filters);
}

/// Completes a layer that has its name and its geometry.
Layer with_weights(Layer layer, const Operands& operands, const Filters& filters,
                   const Packed& packed) {
  layer.arguments.insert(layer.arguments.begin() + 1, "Int8");
  if (!packed.layout.empty()) layer.arguments.push_back(packed.layout);
  layer.kernel = packed.family;
  layer.inputs = {operands.node.inputs[0]};
  layer.macs = std::int64_t{operands.output().size()} * filters.shape().depth;

  std::vector<std::string> words;
  words.reserve(packed.words.size());
  for (const Word word : packed.words) words.push_back(fmt::format("{:#010x}", word));
  using OneWord = WeightedConstants<std::int8_t, std::int8_t, 1>;
  layer.constants.bytes = static_cast<int>(sizeof(OneWord) + sizeof(Word) * (words.size() - 1));
  layer.constants.alignment = alignof(OneWord);
  layer.constants.fields = {{"padding", std::to_string(operands.input().zero_point())},
                            {"bounds", spell(filters.bounds())},
                            {"weights", std::move(words)}};
  return layer;
}

Layer dense_layer(const Operands& operands, const Filters& filters, Target target) {
  const layout::Shape shape = filters.shape();
  Layer layer;
  layer.name = "Dense";
  layer.arguments = {spell_tensor(ElementType::kInt8, {shape.depth}),
                     spell_tensor(ElementType::kInt8, {shape.channels})};
  layer.leads = {shape.channels};
  return with_weights(layer, operands, filters, pack_matrix(filters, 1, target));
}

struct Geometry {
  PictureShape in;
  PictureShape out;
  SlidingWindow window;

  Layer layer(const std::string& name) const {
    Layer result;
    result.name = name;
    result.arguments = {spell_tensor(ElementType::kInt8, in.dims()),
                        spell_tensor(ElementType::kInt8, out.dims()), spell(window)};
    result.leads = {detail::row_lead(window.rows.slide, in.rows(), out.rows())};
    return result;
  }

  bool is_padded() const {
    return detail::is_padded(window.rows.slide, in.height, out.height) ||
           detail::is_padded(window.columns.slide, in.width, out.width);
  }
};

Geometry geometry_of(const Operands& operands, const SlidingWindow& window) {
  return {PictureShape::of(operands.input()), PictureShape::of(operands.output()), window};
}

Layer conv_layer(const Geometry& geometry, const Operands& operands, const Filters& filters,
                 Target target) {
  const int depth = filters.shape().depth;
  if (geometry.out.pixels() == 1 && !geometry.is_padded() && depth == size_of(geometry.in.dims())) {
    return dense_layer(operands, filters, target);
  }
  const Packed packed = pack_matrix(filters, geometry.out.pixels(), target);
  const bool whole = detail::patches_are_whole(geometry.window.rows.slide,
                                               geometry.window.columns.slide, geometry.is_padded());
  Layer layer = geometry.layer("Conv2D");
  layer.leads[0] = detail::conv_lead(layer.leads[0], geometry.out.channels);
  layer.workspace_bytes = detail::conv_workspace_bytes(depth, whole, packed.has_panel);
  return with_weights(layer, operands, filters, packed);
}

}  // namespace

/// Several rows of input are the pixels of a 1x1 convolution, which loads each weight once for
/// four.
Layer lower(const op::Dense& dense, const Operands& operands, Target target) {
  const Filters filters(operands, dense.activation);
  const layout::Shape shape = filters.shape();
  const int rows = operands.input().size() / shape.depth;
  return conv_layer({{rows, 1, shape.depth}, {rows, 1, shape.channels}, {}}, operands, filters,
                    target);
}

Layer lower(const op::Conv& conv, const Operands& operands, Target target) {
  const Filters filters(operands, conv.activation);
  return over_batch(conv_layer(geometry_of(operands, conv.window), operands, filters, target),
                    operands);
}

/// On one input channel it is an ordinary convolution, which is faster.
Layer lower(const op::Depthwise& depthwise, const Operands& operands, Target target) {
  const Filters filters(operands, depthwise.activation);
  const Geometry geometry = geometry_of(operands, depthwise.window);
  const int channels = geometry.in.channels;
  if (channels == 1) return over_batch(conv_layer(geometry, operands, filters, target), operands);
  Layer layer = geometry.layer("DepthwiseConv2D");
  layer.lead_granule = channels;
  layer.workspace_bytes = detail::depthwise_workspace_bytes(filters.shape().depth, channels);
  return over_batch(with_weights(layer, operands, filters, pack_taps(filters, target)), operands);
}

}  // namespace kilonet::compiler
