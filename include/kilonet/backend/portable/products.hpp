// The tile of training: a product of float matrices that lie in any order. It specifies its twin.
#pragma once

#include <cstdint>

#include "kilonet/numeric/exponential.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail {

/// A line is a row of the left factor, or a column of the right one. Either each line lies in one
/// piece, and lines are a stride apart; or lines lie side by side, and their values a stride apart.
enum class Lines { kWhole, kSideBySide };

/// Strides are in bytes. The rows of the result lie whole.
struct ProductTile {
  const Byte* left;
  std::int32_t left_stride;
  std::int32_t right_stride;
  std::int32_t result_stride;
  std::int32_t depth;
};

template <Lines Order>
KILONET_INLINE const Byte* in_line(const Byte* matrix, int stride, int line, int at = 0) noexcept {
  return matrix + (Order == Lines::kWhole ? line * stride + 4 * at : 4 * line + at * stride);
}

namespace portable {

/// Adds left * right to `Rows` rows, in blocks of `Columns`. The first row is [result, result_end).
template <Lines Left, Lines Right, int Rows, int Columns = 4>
void add_product_rows(const ProductTile* tile, const Byte* right, Byte* result,
                      const Byte* result_end) noexcept {
  const auto [left, left_stride, right_stride, result_stride, depth] = *tile;
  for (; result != result_end; result += 4 * Columns) {
    float sums[static_cast<unsigned>(Rows * Columns)];
#pragma GCC unroll 16
    for (int i = 0; i < Rows * Columns; ++i)
      sums[i] = load<float>(result + i / Columns * result_stride, i % Columns);
    for (int at = 0; at < depth; ++at) {
#pragma GCC unroll 16
      for (int i = 0; i < Rows * Columns; ++i) {
        sums[i] += times(load<float>(in_line<Left>(left, left_stride, i / Columns, at)),
                         load<float>(in_line<Right>(right, right_stride, i % Columns, at)));
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < Rows * Columns; ++i)
      store(result + i / Columns * result_stride, i % Columns, sums[i]);
    right = in_line<Right>(right, right_stride, Columns);
  }
}

/// to[i] += factor * from[i]
template <int Count>
void add_multiple(Byte* to, const Byte* from, const Byte* factor) noexcept {
  const auto value = load<float>(factor);
  for (int i = 0; i < Count; ++i)
    store(to, i, load<float>(to, i) + times(value, load<float>(from, i)));
}

}  // namespace portable
}  // namespace kilonet::detail
