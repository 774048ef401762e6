// The arithmetic of a weighted sum, for each combination of input, weight and output format.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/formats.hpp"
#include "kilonet/numeric/rescale.hpp"

namespace kilonet::detail {

/// `Sum` accumulates products of raw values. `Stage` takes a finished sum to a raw output, and
/// holds whatever one output channel needs for that.
template <typename In, typename Weight, typename Out>
struct Arithmetic {
  static_assert(kNever<In, Weight, Out>,
                "kilonet: these formats do not mix; make the input, the weights and the output "
                "all Int8, all Q or all Float32");
};

template <>
struct Arithmetic<Int8, Int8, Int8> {
  using Sum = std::int32_t;
  using Stage = Rescale;
};

template <>
struct Arithmetic<Float32, Float32, Float32> {
  using Sum = float;
  struct Stage {
    constexpr float operator()(float sum) const noexcept { return sum; }
  };
};

template <typename In, int InBits, typename Weight, int WeightBits, typename Out, int OutBits>
struct Arithmetic<Q<In, InBits>, Q<Weight, WeightBits>, Q<Out, OutBits>> {
  static constexpr int kShift = InBits + WeightBits - OutBits;
  static_assert(kShift >= 0 && kShift < 63,
                "kilonet: the output's Q format is finer than a product; lower its FracBits");

  using Sum = std::conditional_t<sizeof(In) + sizeof(Weight) == 2, std::int32_t, std::int64_t>;
  struct Stage {
    /// saturate(sum / 2^kShift) to the nearest, ties toward +infinity.
    constexpr Out operator()(std::int64_t sum) const noexcept {
      return saturate<Out>((sum + ((std::int64_t{1} << kShift) >> 1)) >> kShift);
    }
  };
};

}  // namespace kilonet::detail
