// Number formats. A format is a type that names its storage, `Raw`, and how to read it.
#pragma once

#include <cstdint>
#include <type_traits>

namespace kilonet {

struct Float32 {
  using Raw = float;
};

/// Fixed point: real = raw / 2^FracBits. The count may be negative or exceed the width.
template <typename RawT, int FracBits>
struct Q {
  static_assert(std::is_same_v<RawT, std::int8_t> || std::is_same_v<RawT, std::int16_t>,
                "kilonet::Q: unsupported storage type; use int8_t or int16_t");
  using Raw = RawT;
  static constexpr int kFracBits = FracBits;
};

/// TFLite's form: real = scale * (raw - zero point). The type names the storage alone; the scale
/// and the zero point are data, since retraining changes them.
template <typename RawT>
struct Affine {
  static_assert(std::is_same_v<RawT, std::int8_t> || std::is_same_v<RawT, std::uint8_t> ||
                    std::is_same_v<RawT, std::int16_t>,
                "kilonet::Affine: unsupported storage type; use int8_t, uint8_t or int16_t");
  using Raw = RawT;
};

using Int8 = Affine<std::int8_t>;
using Uint8 = Affine<std::uint8_t>;
using Int16 = Affine<std::int16_t>;

namespace detail {

/// A condition for a static_assert that fails only when its template is instantiated.
template <typename...>
inline constexpr bool kNever = false;

}  // namespace detail
}  // namespace kilonet
