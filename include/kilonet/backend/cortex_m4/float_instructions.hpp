// Single instructions of the FPU. backend/portable/float_instructions.hpp specifies them.
#pragma once

#include "kilonet/numeric/real.hpp"
#include "kilonet/numeric/target.hpp"

#if KILONET_DETAIL_FPU
namespace kilonet::detail::cortex_m4 {

/// Without the test for a negative value, and the C library's call for errno.
KILONET_DETAIL_INLINE float root_of(float value) noexcept {
  asm("vsqrt.f32 %0, %0" : "+t"(value));
  return value;
}

KILONET_DETAIL_INLINE std::int32_t truncated(float value) noexcept {
  asm("vcvt.s32.f32 %0, %0" : "+t"(value));
  return static_cast<std::int32_t>(bits_of(value));
}

/// It stays apart from a sum, since VFMA takes longer than VMUL and VADD.
KILONET_DETAIL_INLINE float product_of(float a, float b) noexcept {
  float product = a * b;
  asm("" : "+t"(product));
  return product;
}

}  // namespace kilonet::detail::cortex_m4
#endif
