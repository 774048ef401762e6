// Pseudo-random inputs for the firmware behind `kilonet profile`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/kilonet.hpp"

namespace harness {

/// Any byte for an integer input, and -1 to 1 for a float one.
template <typename Port>
void write_noise(void* values) {
  using Raw = typename Port::Raw;
  std::uint32_t state = 1;
  for (int i = 0; i < Port::kSize; ++i) {
    state = state * 1'664'525U + 1'013'904'223U;
    auto value = static_cast<Raw>(static_cast<std::int32_t>(state) >> 24);
    if constexpr (std::is_floating_point_v<Raw>) value /= 128;
    kilonet::detail::store(values, i, value);
  }
}

/// Whether the last run gave any output. A streamed model that has, has run its costly layers.
template <typename Model, std::size_t... I>
bool gave_output(const Model& model, std::index_sequence<I...> /*outputs*/) {
  return (model.template output_ready<I>() || ...);
}

}  // namespace harness
