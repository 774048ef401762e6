// A step of training is a plain function of the addresses of floats.
#pragma once

#include "kilonet/backend/product.hpp"
#include "kilonet/model/place.hpp"

namespace kilonet::train {

template <auto Function, typename... Places>
struct Call {
  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants,
                                        const detail::Memory& memory) noexcept {
    Function(Places::address(constants, memory)...);
  }
};

/// Backward steps add to a gradient, so this starts one.
template <int Count>
void clear(Byte* values) noexcept {
  detail::clear_floats(values, Count);
}

}  // namespace kilonet::train
