#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/rounding.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

/// Where an output lies on an axis: between two inputs, and so far from the first.
template <typename Share>
struct Between {
  int first;
  int second;
  Share share;
};

/// Positions count 1024 to a pixel. The result is rounded once, with ties away from zero.
template <typename Raw>
struct Blend {
  using Position = std::int32_t;
  using Sum = std::conditional_t<sizeof(Raw) == 1, std::int32_t, std::int64_t>;

  KILONET_DETAIL_INLINE static Between<Position> locate(Position at, int last) noexcept {
    at = clamp<Position>(at, {0, 1024 * last});
    return {at / 1024, divide_up<Position>(at, 1024), at % 1024};
  }

  /// The corners come column by column.
  KILONET_DETAIL_INLINE static Raw of(const Raw (&corners)[4], Position down,
                                      Position across) noexcept {
    const Sum left = 1024 * corners[0] + down * (corners[1] - corners[0]);
    const Sum right = 1024 * corners[2] + down * (corners[3] - corners[2]);
    const Sum sum = 1024 * left + across * (right - left);
    return static_cast<Raw>((sum + (1 << 19) - (sum < 0 ? 1 : 0)) >> 20);
  }
};

/// Desktop TFLite computes this in float, and the order of its steps decides the last bit.
template <>
struct Blend<std::uint8_t> {
  using Position = float;

  KILONET_DETAIL_INLINE static Between<float> locate(float at, int last) noexcept {
    const int first = clamp<int>(static_cast<int>(at), {0, last});
    const float share = at - static_cast<float>(first);
    return {first, lesser(first + (share > 0 ? 1 : 0), last), share};
  }

  KILONET_DETAIL_INLINE static std::uint8_t of(const std::uint8_t (&corners)[4], float down,
                                               float across) noexcept {
    // Volatile, so that no compiler fuses or reorders the steps.
    const volatile float shares[] = {1 - down, down, 1 - across, across};
    volatile float sum = 0;
    for (int corner = 0; corner < 4; ++corner) {
      volatile float term = static_cast<float>(corners[corner]) * shares[corner % 2];
      term = term * shares[2 + corner / 2];
      sum = sum + term;
    }
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): TFLite rounds so.
    return static_cast<std::uint8_t>(sum + 0.5F);
  }
};

}  // namespace detail

/// Each output pixel lies between four of the input. The bytes are those of TFLite.
template <typename InputT, typename OutputT>
class ResizeBilinear {
  using In = detail::Picture<InputT>;
  using Out = detail::Picture<OutputT>;
  using Raw = typename InputT::Raw;
  using Blend = detail::Blend<Raw>;
  static_assert(std::is_same_v<typename InputT::Format, typename OutputT::Format> &&
                    sizeof(Raw) <= 2 && In::kChannels == Out::kChannels,
                "kilonet::ResizeBilinear: unsupported tensors; give both one format of 8 or 16 "
                "bits, and equal channels");

 public:
  using Input = InputT;
  using Output = OutputT;

  /// The place in the input of each row and column: for Uint8 a float in pixels, and else an
  /// integer in 1024ths of one.
  struct Constants {
    detail::Word rows[static_cast<unsigned>(Out::kHeight)];
    detail::Word columns[static_cast<unsigned>(Out::kWidth)];
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = Output::kBytes;

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    using detail::load;
    using Position = typename Blend::Position;
    for (int y = 0; y < Out::kHeight; ++y) {
      const auto down = Blend::locate(load<Position>(constants.rows, y), In::kHeight - 1);
      for (int x = 0; x < Out::kWidth; ++x, out += Out::kPixelBytes) {
        const auto across = Blend::locate(load<Position>(constants.columns, x), In::kWidth - 1);
        const Byte* const left = in + down.first * In::kRowBytes + across.first * In::kPixelBytes;
        const Byte* const right = left + (across.second - across.first) * In::kPixelBytes;
        const int below = (down.second - down.first) * In::kRowBytes;
        for (int i = 0; i < In::kChannels; ++i) {
          const Raw corners[] = {load<Raw>(left, i), load<Raw>(left + below, i),
                                 load<Raw>(right, i), load<Raw>(right + below, i)};
          detail::store(out, i, Blend::of(corners, down.share, across.share));
        }
      }
    }
  }
};

}  // namespace kilonet
