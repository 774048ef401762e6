// The lines that a self-test prints, and the rules that it shares with `kilonet verify`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/numeric/real.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::selftest {

/// Gets one whole line, with its "\n".
using Print = void (*)(const char* line);

namespace detail {

inline constexpr const char* kMarker = "#kn ";
inline constexpr std::size_t kFloatsInLine = 8;
/// Above the longest line: the marker, "floats", three counts, the values and the checksum.
inline constexpr std::size_t kLineBytes = 144;

/// 32-bit FNV-1a. It changes with any one byte.
inline std::uint32_t checksum(const void* bytes, std::size_t count) noexcept {
  std::uint32_t hash = 0x811C'9DC5;
  for (std::size_t i = 0; i < count; ++i)
    hash = (hash ^ static_cast<const Byte*>(bytes)[i]) * 0x0100'0193U;
  return hash;
}

/// Tested on the bits, since -ffast-math assumes that it is so.
inline bool is_finite(std::uint32_t bits) noexcept { return (bits & 0x7FFF'FFFFU) < 0x7F80'0000U; }

/// Of the bits of two floats. Any NaN agrees with any other, and an infinity only with itself.
inline bool agrees(std::uint32_t got, std::uint32_t expected, float tolerance) noexcept {
  if (got == expected) return true;
  if (!is_finite(got) || !is_finite(expected))
    return (got & 0x7FFF'FFFFU) > 0x7F80'0000U && (expected & 0x7FFF'FFFFU) > 0x7F80'0000U;
  using kilonet::detail::bits_of;
  using kilonet::detail::from_bits;
  return (bits_of(from_bits(got) - from_bits(expected)) & 0x7FFF'FFFFU) <= bits_of(tolerance);
}

/// Element `index` of floats at any address.
inline std::uint32_t float_bits(const void* values, std::size_t index) noexcept {
  std::uint32_t bits = 0;
  __builtin_memcpy(&bits, static_cast<const Byte*>(values) + index * sizeof bits, sizeof bits);
  return bits;
}

/// "#kn WORDS *CHECKSUM". The checksum is that of all before the " *".
class Line {
 public:
  explicit Line(const char* kind) noexcept {
    append(kMarker);
    append(kind);
  }

  Line& count(std::size_t value) noexcept {
    append(" ");
    std::size_t unit = 1;
    while (value / unit >= 10) unit *= 10;
    for (; unit > 0; unit /= 10) text_[size_++] = static_cast<char>('0' + value / unit % 10);
    return *this;
  }

  Line& bits(std::uint32_t value) noexcept {
    append(" ");
    append_hex(value);
    return *this;
  }

  Line& hash(std::uint64_t value) noexcept {
    bits(static_cast<std::uint32_t>(value >> 32));
    append_hex(static_cast<std::uint32_t>(value));
    return *this;
  }

  void send(Print print) noexcept {
    if (print == nullptr) return;
    const std::uint32_t sum = checksum(text_, size_);
    append(" *");
    append_hex(sum);
    append("\n");
    text_[size_] = '\0';
    print(text_);
  }

 private:
  void append(const char* text) noexcept {
    while (*text != '\0') text_[size_++] = *text++;
  }

  void append_hex(std::uint32_t value) noexcept {
    for (int shift = 28; shift >= 0; shift -= 4)
      text_[size_++] = "0123456789abcdef"[value >> shift & 15U];
  }

  char text_[kLineBytes];
  std::size_t size_ = 0;
};

/// Prints the tensors of a sample, and numbers them as they come: inputs, steps, outputs.
struct TensorLog {
  Print print;
  std::size_t sample;
  std::size_t tensor;

  void write_sum(const void* values, std::size_t bytes) noexcept {
    if (print == nullptr) return;
    Line("sum").count(sample).count(tensor++).bits(checksum(values, bytes)).send(print);
  }

  /// Floats go in full, since no checksum can tell how far apart they are.
  void write(const void* values, std::size_t bytes, bool are_floats) noexcept {
    if (!are_floats || print == nullptr) return write_sum(values, bytes);
    const std::size_t size = bytes / sizeof(float);
    for (std::size_t first = 0; first < size; first += kFloatsInLine) {
      Line line("floats");
      line.count(sample).count(tensor).count(first);
      for (std::size_t i = first; i < size && i < first + kFloatsInLine; ++i)
        line.bits(float_bits(values, i));
      line.send(print);
    }
    ++tensor;
  }
};

}  // namespace detail
}  // namespace kilonet::selftest
