#include "schedule/packing.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "kilonet/backend/matrix.hpp"
#include "kilonet/tensor/tap_layout.hpp"
#include "kilonet/tensor/winograd_layout.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using layout::Results;
using FloatChannel = layout::Channel<Float32, Float32, Float32>;

template <int Shift>
constexpr std::integral_constant<int, Shift> kShift;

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

/// Tries one shift for all channels. `pack_for` takes it as an integral constant. Even ones come
/// first, so that layers of one shape mostly share their code.
template <typename PackFor>
std::optional<Packed> with_fixed_shift(const Filters& filters, Target target, PackFor pack_for) {
  std::optional<Packed> packed;
  if (target != Target::kCortexM4 || filters.may_change() || !filters.rectified()) return packed;
  const auto try_each = [&](auto... shifts) { return ((packed = pack_for(shifts)) || ...); };
  try_each(kShift<16>, kShift<14>, kShift<12>, kShift<10>, kShift<15>, kShift<13>, kShift<11>,
           kShift<9>, kShift<8>);
  return packed;
}

/// The Cortex-M0+ has no instruction that gains from Paired.
template <int Block>
Packed pack_blocks(const Filters& filters, Target target) {
  const std::string rectified = fmt::format("{}, layout::Results::kRectified", Block);
  std::optional<Packed> packed = with_fixed_shift(filters, target, [&](auto shift) {
    return pack<layout::PairedShift<Block, shift>>(filters, "PairedShift",
                                                   fmt::format("{}, {}", Block, shift()));
  });
  if (!packed && !filters.may_change() && target == Target::kCortexM4) {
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

template <int Rows>
std::optional<Packed> pack_winograd_rows(const Filters& filters) {
  const std::string arguments = fmt::format("{}, layout::Results::", Rows);
  return filters.rectified() ? pack<layout::Winograd<Rows, Results::kRectified>>(
                                   filters, "Winograd", arguments + "kRectified")
                             : pack<layout::Winograd<Rows, Results::kSigned>>(
                                   filters, "Winograd", arguments + "kSigned");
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

/// The Cortex-M0+ has only these.
bool suits_int8_tiles(layout::Shape shape, Target target) {
  return target != Target::kPortable && suits_tiles(shape, Target::kCortexM4);
}

}  // namespace

bool suits_tiles(layout::Shape shape, Target target) {
  return target == Target::kCortexM4 && shape.channels < (1 << 16) && shape.depth < (1 << 19);
}

std::string Packed::layout() const { return fmt::format("layout::{}<{}>", family, arguments); }

/// Four pixels at a time take blocks of two channels; single pixels take the widest there is.
Packed pack_matrix(const Filters& filters, MatrixUse use) {
  if (!suits_int8_tiles(filters.shape(), use.target)) return pack_plain(filters);
  constexpr Packed (*kByBlock[])(const Filters&, Target) = {pack_blocks<1>, pack_blocks<2>,
                                                            pack_blocks<3>, pack_blocks<4>};
  const int widest = use.pixels >= detail::kPanelPixels ? 2 : 4;
  return kByBlock[std::min(filters.shape().channels, widest) - 1](filters, use.target);
}

std::optional<Packed> pack_with_one_stage(const Filters& filters) {
  const Rescale first = filters.channels().front().stage;
  for (const layout::Int8Channel& channel : filters.channels()) {
    if (std::memcmp(&channel.stage, &first, sizeof first) != 0) return std::nullopt;
  }
  return filters.rectified() ? pack<layout::PairedOneStage<4, Results::kRectified>>(
                                   filters, "PairedOneStage", "4, layout::Results::kRectified")
                             : pack<layout::PairedOneStage<4, Results::kSigned>>(
                                   filters, "PairedOneStage", "4, layout::Results::kSigned");
}

std::optional<Packed> pack_winograd(const Filters& filters, int window_rows) {
  if (filters.may_change()) return std::nullopt;
  if (window_rows == 1) return pack_winograd_rows<1>(filters);
  return window_rows == 3 ? pack_winograd_rows<3>(filters) : std::nullopt;
}

Packed pack_taps(const Filters& filters, Target target) {
  if (!suits_int8_tiles(filters.shape(), target)) return pack_plain(filters);
  std::optional<Packed> packed = with_fixed_shift(filters, target, [&](auto shift) {
    return pack<layout::Taps<Results::kRectified, shift>>(
        filters, "Taps", fmt::format("layout::Results::kRectified, {}", shift()));
  });
  if (!packed)
    packed = filters.rectified() ? pack<layout::Taps<Results::kRectified>>(
                                       filters, "Taps", "layout::Results::kRectified")
                                 : pack<layout::Taps<Results::kSigned>>(filters, "Taps",
                                                                        "layout::Results::kSigned");
  return packed ? *std::move(packed) : pack_plain(filters);
}

Packed pack_sums(const std::vector<layout::Int8Channel>& channels, int depth, MatrixUse use,
                 bool tolerant) {
  std::optional<Packed> packed;
  if (suits_tiles({static_cast<int>(channels.size()), depth}, Target::kCortexM4)) {
    const bool by_panels =
        use.target != Target::kPortable && use.pixels >= detail::kPanelPixels && depth % 4 == 0;
    packed = (by_panels ? pack_sum_blocks<2>
                        : pack_sum_blocks<4>)(channels, depth,
                                              tolerant || use.target == Target::kCortexM0Plus);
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
