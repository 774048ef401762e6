// The inputs and outputs that no constant scale and zero point describe.
#pragma once

#include <type_traits>

#include "kilonet/numeric/real.hpp"

namespace kilonet {
namespace detail {

// Each fails where a constant of the port is used, and only there.

template <typename T, typename Port>
constexpr T no_single_scale() noexcept {
  static_assert(kNever<Port>,
                "kilonet::Model: the values of this port have scales of their own; use set_input() "
                "and output_value(), or compile the model with --port-scales one");
  return {};
}

template <typename T, typename Port>
constexpr T no_constant_scale() noexcept {
  static_assert(kNever<Port>,
                "kilonet::Model: load() may change this port's scale; use set_input() and "
                "output_value(), or ask the model for the scale in use");
  return {};
}

}  // namespace detail

/// A port whose element i has the conversion i / Stride % Count. A generated one adds the table
/// kConversions.
template <typename PortT, int Stride, int Count>
struct OwnScales : PortT {
  static constexpr int kConversionStride = Stride;
  static constexpr int kConversionCount = Count;
  static constexpr float kScale = detail::no_single_scale<float, PortT>();
  static constexpr int kZeroPoint = detail::no_single_scale<int, PortT>();
};

/// A port whose scales come with the weights. With OwnScales, its table starts at `First` of the
/// constants' `conversions`.
template <typename PortT, int First = 0>
struct LoadedScales : PortT {
  static constexpr int kFirstConversion = First;
  static constexpr float kScale = detail::no_constant_scale<float, PortT>();
  static constexpr int kZeroPoint = detail::no_constant_scale<int, PortT>();
  static constexpr const Conversion* kConversions =
      detail::no_constant_scale<const Conversion*, PortT>();
};

template <typename Port, typename = void>
inline constexpr bool kHasOwnScales = false;
template <typename Port>
inline constexpr bool kHasOwnScales<Port, std::enable_if_t<(Port::kConversionCount > 0)>> = true;

}  // namespace kilonet
