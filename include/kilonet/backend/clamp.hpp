// Fused activations. Tiles only saturate, which is all that an int8 ReLU asks for, since its range
// starts at 0. Narrower bounds take a second pass.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/backend/tiles.hpp"
#include "kilonet/numeric/real.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet::detail {

/// Four words at a time, so that the loads pipeline.
KILONET_INLINE void rectify_floats(Byte* values, int count) noexcept {
  const auto rectified = [](std::int32_t bits) __attribute__((always_inline)) {
    return bits & ~(bits >> 31);
  };
  for (; count >= 4; count -= 4, values += 16) {
    const auto a = load<std::int32_t>(values, 0);
    const auto b = load<std::int32_t>(values, 1);
    const auto c = load<std::int32_t>(values, 2);
    const auto d = load<std::int32_t>(values, 3);
    store(values, 0, rectified(a));
    store(values, 1, rectified(b));
    store(values, 2, rectified(c));
    store(values, 3, rectified(d));
  }
  for (int i = 0; i < count; ++i) store(values, i, rectified(load<std::int32_t>(values, i)));
}

template <typename Raw>
KILONET_KERNEL void clamp_run(Byte* values, int count, Bounds<Raw> bounds) noexcept {
  if constexpr (std::is_same_v<Raw, float>) {
    if (bits_of(bounds.low) == 0 && bounds.high >= Bounds<float>{}.high) {
      return rectify_floats(values, count);
    }
  } else if constexpr (std::is_signed_v<Raw> && sizeof(Raw) <= 2 && KILONET_DETAIL_CORTEX_M4 != 0) {
    constexpr int kLanes = 8 / kSizeOf<Raw>;
    const Word low = in_each_lane(bounds.low);
    const Word high = in_each_lane(bounds.high);
    for (; count >= kLanes; count -= kLanes, values += 8) {
      Word first = 0;
      Word second = 0;
      __builtin_memcpy(&first, values, 4);
      __builtin_memcpy(&second, values + 4, 4);
      first = tiles::clamp_lanes<Raw>(first, low, high);
      second = tiles::clamp_lanes<Raw>(second, low, high);
      __builtin_memcpy(values, &first, 4);
      __builtin_memcpy(values + 4, &second, 4);
    }
  }
  for (int i = 0; i < count; ++i) store(values, i, clamp(load<Raw>(values, i), bounds));
}

/// Clamps `channels` of each of `pixels`.
template <typename Raw>
KILONET_INLINE void apply_bounds(Byte* out, int pixels, int pixel_size, Range channels,
                                 const Bounds<Raw>& bounds) noexcept {
  if (bounds.low <= Bounds<Raw>{}.low && bounds.high >= Bounds<Raw>{}.high) return;
  if (channels.size() == pixel_size) return clamp_run(out, pixels * pixel_size, bounds);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    clamp_run(out + (pixel * pixel_size + channels.begin) * kSizeOf<Raw>, channels.size(), bounds);
  }
}

}  // namespace kilonet::detail
