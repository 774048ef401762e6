// Sums and differences. Of two affine operands, `A` is the one with the larger scale.
#pragma once

#include "kilonet/backend/tiles.hpp"
#include "kilonet/layers/real_operations.hpp"

namespace kilonet {
namespace detail {

template <Signs Which, typename A, typename B, typename Out>
struct Addition {
  static_assert(kNever<A, B, Out>,
                "kilonet::Add: unsupported formats; use Int8, or Float32 with Add or Sub");
};

template <Signs Which>
struct Addition<Which, Int8, Int8, Int8> {
  using Rescale = AddRescale;

  template <int Count, int AStep, int BStep>
  KILONET_INLINE static void apply(const Byte* a, const Byte* b, Byte* out,
                                   const Rescale& rescale) noexcept {
    tiles::add<Which, Count, AStep, BStep>(a, b, out, rescale);
  }
};

template <>
struct Addition<Signs::kSum, Float32, Float32, Float32> : RealOperation<RealFunction::kAdd> {};

template <>
struct Addition<Signs::kALessB, Float32, Float32, Float32> : RealOperation<RealFunction::kSub> {};

template <Signs Which, typename A, typename B, typename Output>
using SignedSum =
    Broadcast<Addition<Which, typename A::Format, typename B::Format, typename Output::Format>, A,
              B, Output>;

}  // namespace detail

/// a + b
template <typename A, typename B, typename Output>
using Add = detail::SignedSum<detail::Signs::kSum, A, B, Output>;

/// a - b
template <typename A, typename B, typename Output>
using Sub = detail::SignedSum<detail::Signs::kALessB, A, B, Output>;

/// b - a
template <typename A, typename B, typename Output>
using SubFrom = detail::SignedSum<detail::Signs::kBLessA, A, B, Output>;

}  // namespace kilonet
