#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/backend/quick_multiplier.hpp"
#include "kilonet/layers/quantise.hpp"
#include "kilonet/numeric/functions.hpp"
#include "kilonet/numeric/interpolation.hpp"
#include "kilonet/numeric/logistic_table.hpp"
#include "kilonet/numeric/rescale.hpp"

namespace kilonet {
namespace detail {

template <typename Out>
struct ConvertConstants {
  std::int32_t zero_point;  ///< Of the input.
  Rescale below;            ///< For the values under it.
  Rescale above;
  Bounds<Out> bounds;
};

/// Whether it suits a QuickMultiplier, for steps of up to 16 bits.
constexpr bool is_quick(Multiplier multiplier) noexcept {
  return multiplier.mantissa >= 0 && multiplier.exponent <= 13;
}

/// The count is a value, so that layers of all sizes share one copy.
template <typename In, typename Out>
KILONET_DETAIL_KERNEL void convert(const ConvertConstants<Out>& constants, const Byte* in,
                                   Byte* out, int count) noexcept {
  const std::int32_t from = constants.zero_point;
  const Bounds<Out> bounds = constants.bounds;
  if (sizeof(In) < 4 && sizeof(Out) < 4 && is_quick(constants.below.multiplier) &&
      is_quick(constants.above.multiplier) &&
      constants.below.zero_point == constants.above.zero_point) {
    const QuickMultiplier below(constants.below.multiplier);
    const QuickMultiplier above(constants.above.multiplier);
    const std::int32_t to = constants.above.zero_point;
    for (int i = 0; i < count; ++i) {
      const std::int32_t steps = load<In>(in, i) - from;
      store(out, i, clamp((steps < 0 ? below(steps) : above(steps)) + to, bounds));
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    const auto steps = saturate<std::int32_t>(std::int64_t{load<In>(in, i)} - from);
    store(out, i,
          clamp((steps < 0 ? constants.below : constants.above).template to<Out>(steps), bounds));
  }
}

}  // namespace detail

/// From one integer format to another, with a factor for each sign: so also a ReLU, leaky or not.
template <typename InputT, typename OutputT>
struct Convert {
  static_assert(std::is_integral_v<typename InputT::Raw> &&
                    std::is_integral_v<typename OutputT::Raw> && InputT::kSize == OutputT::kSize,
                "kilonet::Convert: unsupported tensors; give both tensors an integer format and "
                "the same size");

  using Input = InputT;
  using Output = OutputT;
  using Constants = detail::ConvertConstants<typename Output::Raw>;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = detail::conversion_lead(Input::kBytes, Output::kBytes);

  KILONET_DETAIL_INLINE static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    detail::convert<typename Input::Raw>(constants, in, out, Input::kSize);
  }
};

/// Any function of one 16-bit value, as 512 straight pieces.
template <typename InputT, typename OutputT>
struct Interpolate {
  static_assert(InputT::kBytes == 2 * InputT::kSize && OutputT::kBytes == InputT::kBytes &&
                    OutputT::kSize == InputT::kSize,
                "kilonet::Interpolate: unsupported tensors; give both tensors a 16-bit format and "
                "the same size");

  using Input = InputT;
  using Output = OutputT;

  struct Constants {
    /// The input is multiplied by this and saturates, so that no piece is spent on a flat end.
    std::int16_t zoom;
    /// The results at the products -32768, -32640, and so on to 32768.
    std::int16_t knots[detail::kKnots];
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    const std::int32_t zoom = constants.zoom;
    for (int i = 0; i < Input::kSize; ++i) {
      const auto x = detail::saturate<std::int16_t>(zoom * detail::load<std::int16_t>(in, i));
      detail::store(out, i, static_cast<std::int16_t>(detail::interpolate(constants.knots, x)));
    }
  }
};

/// The same with pieces that get shorter toward 0, for a logarithm, a root or a reciprocal.
template <typename InputT, typename OutputT>
struct InterpolateByOctaves : Interpolate<InputT, OutputT> {
  struct Constants {
    std::int16_t knots[detail::kOctaveKnots];
  };

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    for (int i = 0; i < InputT::kSize; ++i) {
      const std::int32_t y =
          detail::interpolate_by_octaves(constants.knots, detail::load<std::int16_t>(in, i));
      detail::store(out, i, static_cast<std::int16_t>(y));
    }
  }
};

/// function::Logistic or function::Tanh in Int16, with the bytes of TFLite Micro. The output has
/// scale 2^-15.
template <typename InputT, typename OutputT, typename Function>
struct Squash {
  static constexpr bool kIsTanh = std::is_same_v<Function, function::Tanh>;
  static_assert(std::is_same_v<typename InputT::Format, Int16> && std::is_same_v<InputT, OutputT> &&
                    (kIsTanh || std::is_same_v<Function, function::Logistic>),
                "kilonet::Squash: unsupported arguments; give it Logistic or Tanh, and Int16 "
                "tensors of one shape");

  using Input = InputT;
  using Output = OutputT;

  /// factor / 2^shift is 3 * 2^12 times the input's scale. The factor is under 2^16.
  struct Constants {
    std::int32_t factor;
    std::int32_t shift;
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_DETAIL_KERNEL static void run(const Constants constants, const Byte* in,
                                        Byte* out) noexcept {
    constexpr std::int32_t kLast = (255 << 9) - 1;
    const std::int32_t half = (1 << constants.shift) / 2;
    for (int i = 0; i < Input::kSize; ++i) {
      const auto thrice = detail::clamp<std::int32_t>(
          (detail::load<std::int16_t>(in, i) * constants.factor + half) >> constants.shift,
          {-kLast, kLast});
      const std::int32_t y = kIsTanh ? detail::tanh_q15(thrice) : detail::logistic_q15(thrice);
      detail::store(out, i, static_cast<std::int16_t>(y));
    }
  }
};

}  // namespace kilonet
