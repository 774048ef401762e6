#include "schedule/packing.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "kilonet/backend/matrix.hpp"
#include "kilonet/tensor/tap_layout.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using layout::Results;
using FloatChannel = layout::Channel<Float32, Float32, Float32>;

template <typename Layout>
std::optional<Packed> pack(const std::vector<typename Layout::Source>& channels, int depth,
                           const std::string& family, const std::string& arguments) {
  for (const auto& channel : channels) {
    if (!Layout::holds(channel, depth)) return std::nullopt;
  }
  const layout::Shape shape = {static_cast<int>(channels.size()), depth};
  Packed packed = {family, arguments, Layout::kPanel, std::vector<Word>(Layout::words(shape))};
  Layout::pack(channels.data(), shape, packed.words.data());
  return packed;
}

template <typename Layout>
std::optional<Packed> pack(const Filters& filters, const std::string& family,
                           const std::string& arguments) {
  return pack<Layout>(filters.channels(), filters.shape().depth, family, arguments);
}

Packed pack_plain(const Filters& filters) {
  return pack<layout::Plain<Int8, Int8, Int8>>(filters, "Plain", "Int8, Int8, Int8").value();
}

template <int Block>
Packed pack_blocks(const Filters& filters) {
  const std::string rectified = fmt::format("{}, layout::Results::kRectified", Block);
  std::optional<Packed> packed;
  if (!filters.may_change()) {
    if (filters.rectified())
      packed = pack<layout::Paired<Block, Results::kRectified>>(filters, "Paired", rectified);
    if (!packed)
      packed = pack<layout::Paired<Block, Results::kSigned>>(
          filters, "Paired", fmt::format("{}, layout::Results::kSigned", Block));
  }
  if (!packed && filters.rectified())
    packed = pack<layout::Split<Block, Results::kRectified>>(filters, "Split", rectified);
  if (!packed) packed = pack<layout::Split<Block>>(filters, "Split", std::to_string(Block));
  return packed ? *std::move(packed) : pack_plain(filters);
}

template <int Block>
std::optional<Packed> pack_sum_blocks(const std::vector<layout::Int8Channel>& channels, int depth,
                                      bool tolerant) {
  auto packed = tolerant ? std::nullopt
                         : pack<layout::PairedSums<Block>>(channels, depth, "PairedSums",
                                                           std::to_string(Block));
  return packed
             ? packed
             : pack<layout::SplitSums<Block>>(channels, depth, "SplitSums", std::to_string(Block));
}

template <int Block>
Packed pack_interleaved(const std::vector<FloatChannel>& channels, int depth) {
  return pack<layout::Interleaved<Block>>(channels, depth, "Interleaved", std::to_string(Block))
      .value();
}

}  // namespace

bool suits_tiles(layout::Shape shape, Target target) {
  return target == Target::kCortexM4 && shape.channels < (1 << 16) && shape.depth < (1 << 19);
}

std::string Packed::layout() const { return fmt::format("layout::{}<{}>", family, arguments); }

/// Four pixels at a time take blocks of two channels; single pixels take the widest there is.
Packed pack_matrix(const Filters& filters, MatrixUse use) {
  if (!suits_tiles(filters.shape(), use.target)) return pack_plain(filters);
  constexpr Packed (*kByBlock[])(const Filters&) = {pack_blocks<1>, pack_blocks<2>, pack_blocks<3>,
                                                    pack_blocks<4>};
  const int widest = use.pixels >= detail::kPanelPixels ? 2 : 4;
  return kByBlock[std::min(filters.shape().channels, widest) - 1](filters);
}

Packed pack_taps(const Filters& filters, Target target) {
  if (!suits_tiles(filters.shape(), target)) return pack_plain(filters);
  std::optional<Packed> packed =
      filters.rectified()
          ? pack<layout::Taps<Results::kRectified>>(filters, "Taps", "layout::Results::kRectified")
          : pack<layout::Taps<Results::kSigned>>(filters, "Taps", "layout::Results::kSigned");
  return packed ? *std::move(packed) : pack_plain(filters);
}

Packed pack_sums(const std::vector<layout::Int8Channel>& channels, int depth, MatrixUse use,
                 bool tolerant) {
  std::optional<Packed> packed;
  if (suits_tiles({static_cast<int>(channels.size()), depth}, Target::kCortexM4)) {
    const bool by_panels =
        use.target == Target::kCortexM4 && use.pixels >= detail::kPanelPixels && depth % 4 == 0;
    packed = (by_panels ? pack_sum_blocks<2> : pack_sum_blocks<4>)(channels, depth, tolerant);
  }
  if (!packed) refuse("it is too large, or its sums can overflow 31 bits; use a smaller layer");
  return *std::move(packed);
}

/// Four pixels at a time take blocks of four channels. Single pixels take the fewest blocks, all
/// about as full.
Packed pack_floats(const FloatFilters& filters, MatrixUse use, int block_channels) {
  const auto count = static_cast<int>(filters.bias.size());
  const auto depth = static_cast<int>(filters.weights.size()) / count;
  std::vector<FloatChannel> channels;
  for (const float bias : filters.bias)
    channels.push_back({&filters.weights[channels.size() * depth], bias, {}});
  if (!suits_tiles({count, depth}, use.target)) {
    return pack<layout::Plain<Float32, Float32, Float32>>(channels, depth, "Plain",
                                                          "Float32, Float32, Float32")
        .value();
  }
  constexpr Packed (*kByBlock[])(const std::vector<FloatChannel>&, int) = {
      pack_interleaved<1>, pack_interleaved<2>, pack_interleaved<3>, pack_interleaved<4>,
      pack_interleaved<5>, pack_interleaved<6>, pack_interleaved<7>, pack_interleaved<8>};
  if (block_channels == 0) {
    block_channels = use.pixels >= detail::kPanelPixels
                         ? std::min(count, 4)
                         : detail::divide_up(count, detail::divide_up(count, 8));
  }
  return kByBlock[block_channels - 1](channels, depth);
}

}  // namespace kilonet::compiler
