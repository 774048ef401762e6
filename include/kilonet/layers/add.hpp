#pragma once

#include "kilonet/backend/tiles.hpp"
#include "kilonet/layers/broadcast.hpp"

namespace kilonet {
namespace detail {

template <typename A, typename B, typename Out>
struct Addition {
  static_assert(kNever<A, B, Out>, "kilonet::Add: unsupported formats; use Int8");
};

template <>
struct Addition<Int8, Int8, Int8> {
  using Rescale = AddRescale;

  template <int Count, int AStep, int BStep>
  KILONET_INLINE static void apply(const Byte* a, const Byte* b, Byte* out,
                                   const Rescale& rescale) noexcept {
    tiles::add<Count, AStep, BStep>(a, b, out, rescale);
  }
};

}  // namespace detail

/// a + b. Of two affine operands, `A` is the one with the larger scale.
template <typename A, typename B, typename Output>
using Add = detail::Broadcast<
    detail::Addition<typename A::Format, typename B::Format, typename Output::Format>, A, B,
    Output>;

}  // namespace kilonet
