// The backward passes of all layers that move, combine or reduce values.
#pragma once

#include "kilonet/tensor/tensor.hpp"

namespace kilonet::train {

/// In floats, one for each axis. A stride of 0 repeats a value, or sums into it.
template <int... Steps>
struct Strides {
  static constexpr int kSteps[] = {Steps...};
};

/// At each index of `Extent`, a Tensor: to += Rule::of(from...). `set` overwrites instead.
template <typename Rule, typename Extent, typename To, typename... From>
class Flow {
 public:
  KILONET_DETAIL_KERNEL static void add(detail::Repeated<const Byte*, From>... from,
                                        Byte* to) noexcept {
    walk<true, 0>(from..., to);
  }

  KILONET_DETAIL_KERNEL static void set(detail::Repeated<const Byte*, From>... from,
                                        Byte* to) noexcept {
    walk<false, 0>(from..., to);
  }

 private:
  template <bool Adds, int Axis>
  KILONET_DETAIL_INLINE static void walk(detail::Repeated<const Byte*, From>... from,
                                         Byte* to) noexcept {
    if constexpr (Axis == Extent::kRank) {
      const float value = Rule::of(detail::load<float>(from)...);
      detail::store(to, 0, Adds ? detail::load<float>(to) + value : value);
    } else {
      constexpr int kSize = Extent::dim(Axis);
      const auto at = [&](int i) KILONET_DETAIL_INLINE_LAMBDA {
        walk<Adds, Axis + 1>(from + 4 * i * From::kSteps[Axis]..., to + 4 * i * To::kSteps[Axis]);
      };
      if constexpr (Axis + 1 < Extent::kRank) {
        for (int i = 0; i < kSize; ++i) at(i);
      } else {
#pragma GCC unroll 4
        for (int i = 0; i < kSize; ++i) at(i);
      }
    }
  }
};

namespace rule {

struct Same {
  KILONET_DETAIL_INLINE static float of(float dy) noexcept { return dy; }
};

struct Times {
  KILONET_DETAIL_INLINE static float of(float dy, float factor) noexcept { return dy * factor; }
};

/// For a, of y = a / b.
struct Dividend {
  KILONET_DETAIL_INLINE static float of(float dy, float b) noexcept { return dy / b; }
};

struct Divisor {
  KILONET_DETAIL_INLINE static float of(float dy, float b, float y) noexcept { return -dy * y / b; }
};

struct IfAbove {
  KILONET_DETAIL_INLINE static float of(float dy, float a, float b) noexcept {
    return a > b ? dy : 0;
  }
};

struct IfNotBelow {
  KILONET_DETAIL_INLINE static float of(float dy, float a, float b) noexcept {
    return a >= b ? dy : 0;
  }
};

struct IfSet {
  KILONET_DETAIL_INLINE static float of(float dy, float mask) noexcept {
    return mask != 0 ? dy : 0;
  }
};

struct Leak {
  KILONET_DETAIL_INLINE static float of(float dy, float x, float slope) noexcept {
    return x > 0 ? dy : dy * slope;
  }
};

/// Counts the inputs that equal their maximum.
struct Tie {
  KILONET_DETAIL_INLINE static float of(float x, float y) noexcept { return x == y ? 1 : 0; }
};

struct ShareOfTie {
  KILONET_DETAIL_INLINE static float of(float dy, float x, float y, float ties) noexcept {
    return x == y ? dy / ties : 0;
  }
};

}  // namespace rule
}  // namespace kilonet::train
