// Functions of doubles for the tables, which the C++ compiler works out.
#pragma once

#include <cstddef>

#include "kilonet/numeric/attributes.hpp"

namespace kilonet::signal::detail {

inline constexpr double kPi = 3.141592653589793;
inline constexpr double kLn2 = 0.6931471805599453;
inline constexpr double kLn10 = 2.302585092994046;

/// cos(2 pi part / whole), for a part from 0 up.
constexpr double cosine_of_turn(int part, int whole) noexcept {
  const double x = 2 * kPi * (part % whole) / whole - kPi;
  double sum = 1;
  for (int n = 24; n > 0; n -= 2) sum = 1 - sum * x * x / (n * (n - 1));
  return -sum;
}

/// mantissa * 2^exponent, with a mantissa from 1 to under 2.
struct Binary {
  double mantissa;
  int exponent;
};

/// For a value above 0.
constexpr Binary binary_of(double value) noexcept {
  Binary binary = {value, 0};
  for (; binary.mantissa >= 2; ++binary.exponent) binary.mantissa /= 2;
  for (; binary.mantissa < 1; --binary.exponent) binary.mantissa *= 2;
  return binary;
}

/// By the series of 2 artanh((m - 1) / (m + 1)).
constexpr double logarithm(double value) noexcept {
  const Binary binary = binary_of(value);
  const double z = (binary.mantissa - 1) / (binary.mantissa + 1);
  double sum = 0;
  for (int n = 27; n > 0; n -= 2) sum = sum * z * z + 1.0 / n;
  return 2 * z * sum + binary.exponent * kLn2;
}

/// For values up to about 20 either way.
constexpr double exponential(double value) noexcept {
  double sum = 1;
  for (int n = 12; n > 0; --n) sum = 1 + sum * value / 64 / n;
  for (int squaring = 0; squaring < 6; ++squaring) sum *= sum;
  return sum;
}

/// An array with an int for its index.
template <typename T, int Size>
struct Table {
  T items[static_cast<std::size_t>(Size)];

  KILONET_DETAIL_INLINE constexpr const T& operator[](int index) const noexcept {
    return items[index];
  }
  KILONET_DETAIL_INLINE constexpr T& operator[](int index) noexcept { return items[index]; }
};

template <int Size, typename Function>
constexpr auto tabulate(Function function) noexcept {
  Table<decltype(function(0)), Size> table = {};
  for (int i = 0; i < Size; ++i) table[i] = function(i);
  return table;
}

}  // namespace kilonet::signal::detail
