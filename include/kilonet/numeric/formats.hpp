// Number formats. A format is a type that names its storage, `Raw`, and how to read it.
#pragma once

#include <cstdint>
#include <type_traits>

namespace kilonet {

struct Float32 {
  using Raw = float;
};

/// Fixed point: real = raw / 2^FracBits. The count may be negative or exceed the width.
/// A result is rounded to the nearest, ties toward +infinity, and saturates.
template <typename RawT, int FracBits>
struct Q {
  static_assert(std::is_same_v<RawT, std::int8_t> || std::is_same_v<RawT, std::int16_t>,
                "kilonet::Q: unsupported storage type; use int8_t or int16_t");
  using Raw = RawT;
  static constexpr int kFracBits = FracBits;
};

/// Weights with a Q format for each output channel. The counts of fraction bits are data.
template <typename RawT>
struct PerChannelQ {
  using Raw = typename Q<RawT, 0>::Raw;
};

/// TFLite's form: real = scale * (raw - zero point). The type names the storage alone; the scale
/// and the zero point are data, since retraining changes them.
template <typename RawT>
struct Affine {
  static_assert(std::is_same_v<RawT, std::int8_t> || std::is_same_v<RawT, std::uint8_t> ||
                    std::is_same_v<RawT, std::int16_t> || std::is_same_v<RawT, std::int32_t> ||
                    std::is_same_v<RawT, std::int64_t>,
                "kilonet::Affine: unsupported storage type; use int8_t, uint8_t, int16_t, int32_t "
                "or int64_t");
  using Raw = RawT;
};

using Int8 = Affine<std::int8_t>;
using Uint8 = Affine<std::uint8_t>;
using Int16 = Affine<std::int16_t>;
using Int32 = Affine<std::int32_t>;
/// Only for a model's inputs and outputs. Its values stay within 32 bits.
using Int64 = Affine<std::int64_t>;

namespace detail {

/// A condition for a static_assert that fails only when its template is instantiated.
template <typename...>
inline constexpr bool kNever = false;

template <typename Format>
inline constexpr bool kIsQ = false;
template <typename Raw, int FracBits>
inline constexpr bool kIsQ<Q<Raw, FracBits>> = true;

/// The format with the same storage whose scale is data. Weights are packed in these terms.
template <typename Format>
using StorageOf =
    std::conditional_t<std::is_same_v<Format, Float32>, Float32, Affine<typename Format::Raw>>;

}  // namespace detail
}  // namespace kilonet
