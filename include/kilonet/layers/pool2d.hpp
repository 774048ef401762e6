#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/backend/clamp.hpp"
#include "kilonet/backend/reduce.hpp"
#include "kilonet/layers/spatial.hpp"

namespace kilonet {
namespace detail {

/// An average keeps a 32-bit sum for each channel. A maximum grows in the output itself.
constexpr int pool_workspace_bytes(bool average, int channels) noexcept {
  return average ? 4 * channels : 0;
}

/// sum / count. Integers round to the nearest: affine ties away from zero, and those of Q up.
template <typename Format, typename Sum>
KILONET_DETAIL_INLINE constexpr Sum average(Sum sum, int count) noexcept {
  if constexpr (kIsQ<Format>) {
    return (sum > 0 ? sum + count / 2 : sum - (count - 1) / 2) / count;
  } else if constexpr (std::is_integral_v<Sum>) {
    return (sum > 0 ? sum + count / 2 : sum - count / 2) / count;
  } else {
    return sum / static_cast<Sum>(count);
  }
}

template <bool Average, typename Input, typename Output, typename Window>
class Pool2D : public Spatial<Input, Output, Window> {
  using Base = Spatial<Input, Output, Window>;
  using In = typename Base::In;
  using Out = typename Base::Out;
  using Raw = typename Input::Raw;
  using Reduction = std::conditional_t<Average, Sums<Raw>, Maxima<Raw>>;
  using State = typename Reduction::State;
  static constexpr Slide kRows = Window::kRows;
  static constexpr Slide kColumns = Window::kColumns;
  static constexpr int kChannels = In::kChannels;
  using Pixels = Reducer<Reduction, kChannels, lesser(kColumns.size, In::kWidth)>;
  /// A window of whole rows is one run of pixels.
  static constexpr bool kWholeRows =
      Out::kWidth == 1 && kColumns.size - kColumns.padding >= In::kWidth;
  using WholeRows = Reducer<Reduction, kChannels, lesser(kRows.size, In::kHeight) * In::kWidth>;

  static_assert(std::is_same_v<typename Input::Format, typename Output::Format> &&
                    Out::kChannels == kChannels,
                "kilonet::MaxPool2D or AveragePool2D: pooling keeps the format and the channels; "
                "give the output the input's");
  static_assert(kRows.dilation == 1 && kColumns.dilation == 1 && kRows.padding < kRows.size &&
                    kColumns.padding < kColumns.size &&
                    kRows.origin(Out::kHeight - 1) < In::kHeight &&
                    kColumns.origin(Out::kWidth - 1) < In::kWidth,
                "kilonet::MaxPool2D or AveragePool2D: a pooling window has no dilation and must "
                "meet the input; reduce the padding or the output's size");
  static_assert(covers(kRows, In::kHeight, Out::kHeight) &&
                    covers(kColumns, In::kWidth, Out::kWidth),
                "kilonet::MaxPool2D or AveragePool2D: the windows stop short of the input's end; "
                "give the Axis a stride, as in Axis<2, 2>");

 public:
  struct Constants {
    Bounds<Raw> bounds;  ///< The fused activation.
  };

  static constexpr int kWorkspaceBytes = pool_workspace_bytes(Average, kChannels);
  static constexpr int kLead = Base::kRowLead;
  static constexpr int kBlockChannels = 4;
  static constexpr int kBlocks = divide_up(kChannels, kBlockChannels);

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* in, Byte* out,
                                        Byte* workspace = nullptr) noexcept {
    pool(constants, PlainRows<Input>{in}, out, workspace, {{0, Out::kHeight}, {0, kBlocks}});
  }

  template <typename Rows>
  KILONET_DETAIL_KERNEL static void run_rows(const Constants& constants, Rows rows, Byte* out,
                                             Byte* workspace, Region region) noexcept {
    pool(constants, rows, out, workspace, region);
  }

  // Global pooling of an input that arrives a row at a time: begin, add_row for each, finish.

  static constexpr int kSumsBytes = kChannels * kSizeOf<State>;

  static void begin(const Constants& /*constants*/, Byte* sums) noexcept {
    static_assert(Out::kHeight * Out::kWidth == 1 && kRows.size - kRows.padding >= In::kHeight &&
                      kColumns.size - kColumns.padding >= In::kWidth,
                  "kilonet::MaxPool2D or AveragePool2D: only global pooling adds rows one by one; "
                  "use run_rows");
    Pixels::begin(sums, {0, kChannels});
  }

  static void add_row(const Constants& /*constants*/, const Byte* row, int /*index*/,
                      Byte* sums) noexcept {
    Pixels::add(sums, row, In::kWidth, {0, kChannels});
  }

  static void finish(const Constants& constants, const Byte* sums, Byte* out) noexcept {
    write_averages(sums, Average ? In::kHeight * In::kWidth : 1, out, {0, kChannels});
    apply_bounds(out, 1, kChannels, {0, kChannels}, constants.bounds);
  }

 private:
  template <typename Rows>
  KILONET_DETAIL_INLINE static void pool(const Constants& constants, Rows rows, Byte* out,
                                         Byte* workspace, Region region) noexcept {
    const Range channels = channels_of(region.blocks, kBlockChannels, kChannels);
    Byte* next = out;
    for (int y = region.rows.begin; y < region.rows.end; ++y) {
      const Range lines = kRows.reach({y, y + 1}, In::kHeight);
      for (int x = 0; x < Out::kWidth; ++x, next += Out::kPixelBytes) {
        const Range columns = kColumns.reach({x, x + 1}, In::kWidth);
        Byte* const state = Average ? workspace : next;
        Pixels::begin(state, channels);
        if constexpr (kWholeRows && Rows::kAdjacent) {
          WholeRows::add(state, rows[lines.begin], lines.size() * In::kWidth, channels);
        } else {
          for (int line = lines.begin; line < lines.end; ++line) {
            Pixels::add(state, rows[line] + columns.begin * In::kPixelBytes, columns.size(),
                        channels);
          }
        }
        if (Average) write_averages(state, lines.size() * columns.size(), next, channels);
      }
    }
    apply_bounds(out, region.rows.size() * Out::kWidth, kChannels, channels, constants.bounds);
  }

  KILONET_DETAIL_INLINE static void write_averages(const Byte* sums, int count, Byte* out,
                                                   Range channels) noexcept {
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      using Wide = typename Sums<Raw>::State;
      store(out, channel,
            static_cast<Raw>(
                average<typename Input::Format, Wide>(load<State>(sums, channel), count)));
    }
  }
};

}  // namespace detail

/// The average of each window. Padding does not count.
template <typename Input, typename Output, typename Window>
using AveragePool2D = detail::Pool2D<true, Input, Output, Window>;

/// The greatest value of each window. Padding does not count.
template <typename Input, typename Output, typename Window>
using MaxPool2D = detail::Pool2D<false, Input, Output, Window>;

}  // namespace kilonet
