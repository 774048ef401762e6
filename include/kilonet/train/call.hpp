// A step of training is a plain function of the addresses of floats.
#pragma once

#include "kilonet/model/place.hpp"

namespace kilonet::train {

template <auto Function, typename... Places>
struct Call {
  template <typename Constants>
  KILONET_INLINE static void run(const Constants& constants,
                                 const detail::Memory& memory) noexcept {
    Function(Places::address(constants, memory)...);
  }
};

/// Backward steps add to a gradient, so this starts one.
template <int Count>
KILONET_KERNEL void clear(Byte* values) noexcept {
  int i = 0;
  for (; i + 4 <= Count; i += 4) {
    for (int lane = 0; lane < 4; ++lane) detail::store(values, i + lane, Word{0});
    KILONET_DETAIL_KEEP_LOOP();
  }
  detail::fill<Word>(values + 4 * i, Count % 4, 0);
}

}  // namespace kilonet::train
