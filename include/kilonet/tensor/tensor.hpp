// Static shapes.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "kilonet/numeric/formats.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet {

/// The type of a dense, row-major tensor. It holds no values. Pictures are height, width, channels.
template <typename FormatT, int... Dims>
struct Tensor {
  static_assert(((Dims > 0) && ...),
                "kilonet::Tensor: it has no values; make every dimension at least 1");

  using Format = FormatT;
  using Raw = typename Format::Raw;
  static constexpr int kRank = sizeof...(Dims);
  static constexpr std::array<int, sizeof...(Dims)> kShape = {Dims...};
  static constexpr int kSize = (1 * ... * Dims);
  static constexpr int kBytes = kSize * detail::kSizeOf<Raw>;

  /// The same shape in another format.
  template <typename Other>
  using As = Tensor<Other, Dims...>;

  static constexpr int dim(int axis) noexcept { return kShape[static_cast<std::size_t>(axis)]; }

  /// Values from one index of `axis` to the next.
  static constexpr int stride(int axis) noexcept {
    int values = 1;
    for (int inner = axis + 1; inner < kRank; ++inner) values *= dim(inner);
    return values;
  }
};

template <typename... Items>
struct List {
  static constexpr std::size_t kSize = sizeof...(Items);
};

namespace detail {

/// The Constants of a layer that has none.
struct NoConstants {};

/// T, once for each type of a pack.
template <typename T, typename Item>
using Repeated = std::conditional_t<true, T, Item>;

/// A tensor of rank 3, by the names of its dimensions.
template <typename T>
struct Picture {
  static_assert(T::kRank == 3,
                "kilonet::Tensor: a spatial layer takes height, width and channels; drop the batch "
                "dimension, or wrap the layer in Batched");
  static constexpr int kHeight = T::dim(0);
  static constexpr int kWidth = T::dim(1);
  static constexpr int kChannels = T::dim(2);
  static constexpr int kPixelBytes = kChannels * kSizeOf<typename T::Raw>;
  static constexpr int kRowBytes = kWidth * kPixelBytes;
};

}  // namespace detail
}  // namespace kilonet
