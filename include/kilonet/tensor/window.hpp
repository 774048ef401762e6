// The geometry of a window that slides over a picture.
#pragma once

#include "kilonet/tensor/rows.hpp"

namespace kilonet {
namespace detail {

/// A window along one axis. The padding after the input follows from the output's size.
struct Slide {
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int padding = 0;  ///< Before the input.

  /// From the first tap to the last, inclusive.
  KILONET_DETAIL_INLINE constexpr int span() const noexcept { return (size - 1) * dilation + 1; }

  /// Where the first tap of an output lies in the input. Negative in the padding.
  KILONET_DETAIL_INLINE constexpr int origin(int output) const noexcept {
    return output * stride - padding;
  }

  /// Whether all taps of an output lie within an input of `length`.
  KILONET_DETAIL_INLINE constexpr bool is_inside(int output, int length) const noexcept {
    return origin(output) >= 0 && origin(output) + span() <= length;
  }

  /// The part of an input of `length` that `outputs` read.
  KILONET_DETAIL_INLINE constexpr Range reach(Range outputs, int length) const noexcept {
    const int begin = lesser(greater(origin(outputs.begin), 0), length);
    return {begin, greater(lesser(origin(outputs.end - 1) + span(), length), begin)};
  }
};

/// Whether each of `outputs` windows meets the input, and no further one lies within it.
constexpr bool covers(Slide slide, int inputs, int outputs) noexcept {
  return slide.origin(outputs - 1) < inputs && slide.origin(outputs) + slide.span() > inputs;
}

/// Whether some window of `outputs` leaves an input of `length`.
constexpr bool is_padded(Slide slide, int length, int outputs) noexcept {
  return slide.padding > 0 || slide.origin(outputs - 1) + slide.span() > length;
}

struct RowSizes {
  int count;
  int bytes;
};

/// How far before its input the output must start, so that the rows before each one, and `own`
/// bytes of it, lie before the first input that it needs. That distance is linear in the row, but
/// for a bend where the window enters the input and one where it leaves.
constexpr int lead_with(int own, Slide rows, RowSizes input, RowSizes output) noexcept {
  const int enters = rows.padding / rows.stride;
  const int leaves = (rows.padding + input.count) / rows.stride;
  const int corners[] = {enters, enters + 1, leaves, leaves + 1, output.count};
  int lead = 0;
  for (const int corner : corners) {
    const int y = lesser(corner, output.count - 1);
    const int first_needed = rows.reach({y, y + 1}, input.count).begin;
    lead = greater(lead, y * output.bytes + own - first_needed * input.bytes);
  }
  return lead;
}

/// How far before its input the output must start, so that no row is written over one still needed.
constexpr int row_lead(Slide rows, RowSizes input, RowSizes output) noexcept {
  return lead_with(output.bytes, rows, input, output);
}

}  // namespace detail

/// A window along one axis: `Size` taps, `Dilation` apart, which start `Padding` before the input
/// and move by `Stride`.
template <int Size, int Stride = 1, int Padding = 0, int Dilation = 1>
struct Axis {
  static_assert(Size > 0 && Stride > 0 && Dilation > 0 && Padding >= 0,
                "kilonet::Axis: a number is out of range; make size, stride and dilation at least "
                "1, and padding at least 0");
  static constexpr detail::Slide kSlide = {Size, Stride, Dilation, Padding};
};

template <typename Vertical, typename Horizontal = Vertical>
struct Window {
  static constexpr detail::Slide kRows = Vertical::kSlide;
  static constexpr detail::Slide kColumns = Horizontal::kSlide;
  static constexpr int kTaps = kRows.size * kColumns.size;
};

}  // namespace kilonet
