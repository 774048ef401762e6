// The float forms of the layers of two operands.
#pragma once

#include "kilonet/layers/broadcast.hpp"
#include "kilonet/numeric/real.hpp"

namespace kilonet {
namespace detail {

enum class RealFunction { kAdd, kSub, kMul, kDiv, kMaximum, kMinimum, kPrelu, kGreater, kMask };

template <RealFunction Function>
struct RealOperation {
  struct Rescale {};

  KILONET_INLINE static float of(float a, float b) noexcept {
    if constexpr (Function == RealFunction::kAdd) return a + b;
    if constexpr (Function == RealFunction::kSub) return a - b;
    if constexpr (Function == RealFunction::kMul) return a * b;
    if constexpr (Function == RealFunction::kDiv) return a / b;
    if constexpr (Function == RealFunction::kMaximum) return greater(a, b);
    if constexpr (Function == RealFunction::kMinimum) return lesser(a, b);
    if constexpr (Function == RealFunction::kPrelu) return is_negative(a) ? a * b : a;
    if constexpr (Function == RealFunction::kGreater) return a > b ? 1.0F : 0.0F;
    if constexpr (Function == RealFunction::kMask) return b != 0 ? a : 0;
  }

  /// Four at a time, so that the loads pipeline.
  template <int Count, int AStep, int BStep>
  KILONET_INLINE static void apply(const Byte* a, const Byte* b, Byte* out,
                                   Rescale /*none*/) noexcept {
    for (int left = Count / 4; left > 0; --left, a += 16 * AStep, b += 16 * BStep, out += 16) {
      const float first = of(load<float>(a), load<float>(b));
      const float second = of(load<float>(a, AStep), load<float>(b, BStep));
      const float third = of(load<float>(a, 2 * AStep), load<float>(b, 2 * BStep));
      const float fourth = of(load<float>(a, 3 * AStep), load<float>(b, 3 * BStep));
      store(out, 0, first);
      store(out, 1, second);
      store(out, 2, third);
      store(out, 3, fourth);
    }
    for (int i = 0; i < Count % 4; ++i) {
      store(out, i, of(load<float>(a, i * AStep), load<float>(b, i * BStep)));
    }
  }
};

template <RealFunction Function, typename A, typename B, typename Out>
struct RealOnly : RealOperation<Function> {
  static_assert(std::is_same_v<List<A, B, Out>, List<Float32, Float32, Float32>>,
                "kilonet: this layer of two operands takes Float32 alone");
};

template <RealFunction Function, typename A, typename B, typename Output>
using RealBroadcast =
    Broadcast<RealOnly<Function, typename A::Format, typename B::Format, typename Output::Format>,
              A, B, Output>;

}  // namespace detail

template <typename A, typename B, typename Output>
using Maximum = detail::RealBroadcast<detail::RealFunction::kMaximum, A, B, Output>;

template <typename A, typename B, typename Output>
using Minimum = detail::RealBroadcast<detail::RealFunction::kMinimum, A, B, Output>;

/// a from 0 up, and a * b below.
template <typename A, typename B, typename Output>
using Prelu = detail::RealBroadcast<detail::RealFunction::kPrelu, A, B, Output>;

/// 1 where a > b, else 0.
template <typename A, typename B, typename Output>
using Greater = detail::RealBroadcast<detail::RealFunction::kGreater, A, B, Output>;

/// a where b is not 0, else 0.
template <typename A, typename B, typename Output>
using Mask = detail::RealBroadcast<detail::RealFunction::kMask, A, B, Output>;

}  // namespace kilonet
