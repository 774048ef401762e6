// Row sources. A spatial layer computes a region of its output, and asks a source for each input
// row that lies inside the picture; it supplies the rows of padding itself.
#pragma once

#include "kilonet/numeric/rounding.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet {

/// The indices begin <= i < end.
struct Range {
  int begin;
  int end;

  KILONET_DETAIL_INLINE constexpr int size() const noexcept { return end - begin; }
};

namespace detail {

/// A part of a layer's output, not empty: rows, and blocks of the layer's kBlockChannels channels.
struct Region {
  Range rows;
  Range blocks;
};

/// A tensor in one piece, from row `first` on.
template <typename Tensor>
struct PlainRows {
  static constexpr bool kAdjacent = true;
  static constexpr int kRowBytes = Tensor::kBytes / Tensor::dim(0);

  const Byte* first_row;
  int first = 0;

  KILONET_DETAIL_INLINE const Byte* operator[](int row) const noexcept {
    return first_row + (row - first) * kRowBytes;
  }
};

/// The channels of `blocks`. The last block may be short.
KILONET_DETAIL_INLINE constexpr Range channels_of(Range blocks, int block_size,
                                                  int channels) noexcept {
  return {blocks.begin * block_size, lesser(blocks.end * block_size, channels)};
}

}  // namespace detail
}  // namespace kilonet
