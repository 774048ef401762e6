#pragma once

#include "kilonet/numeric/real.hpp"

namespace kilonet::detail::portable {

/// For a value from 0 up.
KILONET_DETAIL_INLINE float root_of(float value) noexcept { return __builtin_sqrtf(value); }

/// Toward 0. It saturates.
KILONET_DETAIL_INLINE std::int32_t truncated(float value) noexcept { return whole(value); }

KILONET_DETAIL_INLINE float product_of(float a, float b) noexcept { return a * b; }

}  // namespace kilonet::detail::portable
