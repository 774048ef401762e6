// A tensor's values as text, with integer arithmetic only.
#pragma once

#include <cstdint>

#include "kilonet/compat/ml_table.hpp"
#include "kilonet/profile/text.hpp"

namespace kilonet::detail {

inline void log_integer(TextLine& line, std::int32_t value) noexcept {
  const auto bits = static_cast<std::uint32_t>(value);
  line << (value < 0 ? "-" : "") << (value < 0 ? 0 - bits : bits);
}

/// As -1.23456789e-5. Nine digits read back as the same float.
inline void log_float(TextLine& line, std::uint32_t bits) noexcept {
  const auto biased = static_cast<int>(bits >> 23 & 0xFF);
  std::uint64_t digits = (bits & 0x7F'FFFF) | (biased == 0 ? 0U : 0x80'0000U);
  line << (bits >> 31 != 0 ? "-" : "");
  if (biased == 0xFF || digits == 0) {
    line << (digits == 0 ? "0" : digits == 0x80'0000 ? "inf" : "nan");
    return;
  }
  // value = digits * 2^twos * 10^tens, with digits under 2^64.
  int twos = greater(biased, 1) - 150;
  int tens = 0;
  while (twos != 0) {
    const bool has_room = digits >> 60 == 0;
    if (twos > 0) {
      digits = has_room ? digits * 2 : digits / 10;
      has_room ? --twos : ++tens;
    } else {
      digits = has_room ? digits * 10 : digits / 2;
      has_room ? --tens : ++twos;
    }
  }
  for (; digits < 1'000'000'000; --tens) digits *= 10;
  for (; digits >= 9'999'999'995; ++tens) digits = (digits + 5) / 10;
  auto rest = static_cast<std::uint32_t>((digits + 5) / 10);
  for (std::uint32_t unit = 100'000'000; unit != 0; rest %= unit, unit /= 10)
    line << rest / unit << (unit == 100'000'000 ? "." : "");
  log_integer(line << "e", tens + 9);
}

inline void log_values(TextLine& line, MlTensor tensor, const void* values) noexcept {
  if (tensor.element_bytes != 4) log_integer(line << ", q ", tensor.fraction_bits);
  line << ", output:";
  for (int i = 0; i < tensor.size; ++i) {
    line << " ";
    if (tensor.element_bytes == 1) log_integer(line, load<std::int8_t>(values, i));
    if (tensor.element_bytes == 2) log_integer(line, load<std::int16_t>(values, i));
    if (tensor.element_bytes == 4) log_float(line, load<std::uint32_t>(values, i));
  }
}

}  // namespace kilonet::detail
