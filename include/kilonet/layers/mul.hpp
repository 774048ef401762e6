#pragma once

#include <cstdint>

#include "kilonet/layers/real_operations.hpp"

namespace kilonet {

/// out = output((a - a_zero_point) * (b - b_zero_point))
struct MulRescale {
  std::int32_t a_zero_point;
  std::int32_t b_zero_point;
  Rescale output;
};

namespace detail {

template <typename A, typename B, typename Out>
struct Multiplication {
  static_assert(kNever<A, B, Out>, "kilonet::Mul: unsupported formats; use Int8 or Float32");
};

template <>
struct Multiplication<Float32, Float32, Float32> : RealOperation<RealFunction::kMul> {};

template <>
struct Multiplication<Int8, Int8, Int8> {
  using Rescale = MulRescale;

  /// `rescale` comes by value, so that the stores cannot alias it.
  template <int Count, int AStep, int BStep>
  KILONET_INLINE static void apply(const Byte* a, const Byte* b, Byte* out,
                                   const Rescale rescale) noexcept {
    for (int i = 0; i < Count; ++i) {
      const std::int32_t a_steps = load<std::int8_t>(a, i * AStep) - rescale.a_zero_point;
      const std::int32_t b_steps = load<std::int8_t>(b, i * BStep) - rescale.b_zero_point;
      store(out, i, rescale.output(a_steps * b_steps));
    }
  }
};

}  // namespace detail

/// a * b.
template <typename A, typename B, typename Output>
using Mul = detail::Broadcast<
    detail::Multiplication<typename A::Format, typename B::Format, typename Output::Format>, A, B,
    Output>;

}  // namespace kilonet
