// The caller's buffers, for Model::run(inputs..., outputs...).
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "kilonet/model/status.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// `count` values at `values`, for a buffer whose type does not tell its size.
template <typename T>
class Span {
 public:
  constexpr Span(T* values, std::size_t count) noexcept : values_(values), count_(count) {}

  constexpr T* data() const noexcept { return values_; }
  constexpr std::size_t size() const noexcept { return count_; }

 private:
  T* values_;
  std::size_t count_;
};

namespace detail {

/// The size of a buffer, if its type tells it, or else no limit.
template <typename Buffer>
inline constexpr std::size_t kStaticSize = ~std::size_t{0};
template <typename T, std::size_t Size>
inline constexpr std::size_t kStaticSize<T[Size]> = Size;
template <typename T, std::size_t Size>
inline constexpr std::size_t kStaticSize<std::array<T, Size>> = Size;
template <typename T, std::size_t Size>
inline constexpr std::size_t kStaticSize<View<T, Size>> = Size;

/// Records in `verdict` the first buffer that cannot hold its port.
template <typename Port, typename Buffer>
constexpr void check_buffer(const Buffer& buffer, BufferStatus& verdict) noexcept {
  static_assert(!std::is_pointer_v<Buffer>,
                "kilonet::Model: a pointer has no size; pass kilonet::Span(pointer, count)");
  static_assert(std::is_same_v<std::decay_t<decltype(*std::data(buffer))>, typename Port::Raw> &&
                    kStaticSize<Buffer> >= Port::kSize,
                "kilonet::Model: the buffer does not suit its input or output; give it kSize "
                "values of the type Raw");
  const void* const values = std::data(buffer);
  const bool too_small = values == nullptr || std::size(buffer) < std::size_t{Port::kSize};
  if (too_small && verdict.status == Status::kOk) verdict = {Status::kTooSmall, Port::kBytes};
}

}  // namespace detail
}  // namespace kilonet
