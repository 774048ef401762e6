// Between real numbers and the raw values of a model's inputs and outputs.
#pragma once

#include <type_traits>

#include "kilonet/numeric/real.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet {
namespace detail {

template <typename Port>
KILONET_DETAIL_INLINE void write_input(const float* values, void* raw, Quantisation to) noexcept {
  for (int i = 0; i < Port::kSize; ++i) {
    if constexpr (std::is_integral_v<typename Port::Raw>) {
      store(raw, i, quantise<typename Port::Format>(values[i], to));
    } else {
      // As bits, since -ffast-math need not keep a NaN through a float.
      store(raw, i, is_nan(values[i]) ? 0 : bits_of(values[i]));
    }
  }
}

}  // namespace detail

/// As Model::set_input(), but into a buffer. `Port` is a model's Input<I>.
template <typename Port>
void to_raw(const float* values, typename Port::Raw* raw) noexcept {
  detail::write_input<Port>(values, raw, {Port::kScale, Port::kZeroPoint});
}

/// As Model::output_value(), but of a raw value in a buffer. `Port` is a model's Output<I>.
template <typename Port>
float to_real(typename Port::Raw raw) noexcept {
  if constexpr (std::is_integral_v<typename Port::Raw>) {
    return detail::dequantise(raw, {Port::kScale, Port::kZeroPoint});
  } else {
    return raw;
  }
}

}  // namespace kilonet
