// Views of values that live elsewhere.
#pragma once

#include <cstddef>

namespace kilonet {

/// `Size` values in a row.
template <typename T, std::size_t Size>
class View {
 public:
  constexpr explicit View(T* values) noexcept : values_(values) {}
  constexpr View(const View&) noexcept = default;
  /// Not to a temporary: `a.input() = b.input()` would copy no value.
  constexpr View& operator=(const View&) & noexcept = default;

  constexpr T* data() const noexcept { return values_; }
  static constexpr std::size_t size() noexcept { return Size; }
  constexpr T* begin() const noexcept { return values_; }
  constexpr T* end() const noexcept { return values_ + Size; }
  constexpr T& operator[](std::size_t index) const noexcept { return values_[index]; }

 private:
  T* values_;
};

/// Values in a row, for a buffer whose type does not tell its size.
template <typename T>
class Span {
 public:
  constexpr Span() noexcept = default;
  constexpr Span(T* first_value, std::size_t value_count) noexcept
      : values_(first_value), count_(value_count) {}

  constexpr T* data() const noexcept { return values_; }
  constexpr std::size_t size() const noexcept { return count_; }
  constexpr T* begin() const noexcept { return values_; }
  constexpr T* end() const noexcept { return values_ + count_; }
  constexpr T& operator[](std::size_t index) const noexcept { return values_[index]; }

 private:
  T* values_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace kilonet
