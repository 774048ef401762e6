// Unfolds a picture into patches: the inputs of one output pixel, in the order of its weights.
#pragma once

#include "kilonet/backend/wide_matrix.hpp"
#include "kilonet/layers/spatial.hpp"

namespace kilonet::detail {

/// Whether each patch already lies in the picture in one piece: one row, no gaps and no padding.
constexpr bool patches_are_whole(Slide rows, Slide columns, bool padded) noexcept {
  return rows.size == 1 && columns.span() == columns.size && !padded;
}

/// Whether some window of `outputs` leaves an input of `length`.
constexpr bool is_padded(Slide slide, int length, int outputs) noexcept {
  return slide.padding > 0 || slide.origin(outputs - 1) + slide.span() > length;
}

/// Room to gather patches. A panel is copied in whole words, so other sizes are gathered too.
/// A panel of addresses needs its four patches at once.
constexpr int gather_bytes(int patch_bytes, bool whole, Panel panel) noexcept {
  if (whole && (panel == Panel::kNone || patch_bytes % 4 == 0)) return 0;
  return 4 * divide_up(patch_bytes, 4) * (panel == Panel::kAddresses ? kPanelPixels : 1);
}

/// Walks the output pixels in order, across row ends.
template <typename Input, typename Output, typename Window, typename Layout, typename Rows>
class Patches {
  using In = Picture<Input>;
  using Out = Picture<Output>;
  using Raw = typename Input::Raw;
  static constexpr Slide kRows = Window::kRows;
  static constexpr Slide kColumns = Window::kColumns;

  static constexpr bool kPaddedRows = is_padded(kRows, In::kHeight, Out::kHeight);
  static constexpr bool kPaddedColumns = is_padded(kColumns, In::kWidth, Out::kWidth);
  static constexpr int kPatchBytes = Window::kTaps * In::kPixelBytes;
  static constexpr int kLineBytes = kColumns.size * In::kPixelBytes;
  static constexpr int kLastLeft = In::kWidth - kColumns.span();
  static constexpr int kLastTop = In::kHeight - kRows.span();
  static constexpr int kPixelStep = kColumns.stride * In::kPixelBytes;
  /// A run is the longest part of a patch that is adjacent in the picture.
  static constexpr int kRunsPerLine = kColumns.dilation == 1 ? 1 : kColumns.size;
  static constexpr int kRunBytes = kLineBytes / kRunsPerLine;
  static constexpr int kRunStep = kColumns.dilation * In::kPixelBytes;

 public:
  static constexpr int kGatherBytes =
      gather_bytes(kPatchBytes, patches_are_whole(kRows, kColumns, kPaddedRows || kPaddedColumns),
                   Layout::kPanel);

  KILONET_INLINE Patches(Rows rows, int first_row, Raw padding, Byte* gathered) noexcept
      : rows_(rows), gathered_(gathered), y_(first_row), padding_(padding) {}

  /// The next patch, valid until the next call with this `slot`.
  KILONET_INLINE const Byte* next(int slot = 0) noexcept {
    const int top = kRows.origin(y_);
    const int left = kColumns.origin(x_);
    skip(1);
    Byte* const gathered = gathered_ + slot * kPatchBytes;
    if (kGatherBytes > 0 && !is_inside(top, left, left)) {
      gather_at_edge(rows_, top, left, padding_, gathered);
    } else if (kGatherBytes == 0 || kWholeInside) {
      return rows_[top] + left * In::kPixelBytes;
    } else {
      gather_inside<0>(top, left, gathered);
    }
    return gathered;
  }

  /// Writes the next four patches into a panel.
  KILONET_INLINE void fill_panel(Byte* panel) noexcept {
    constexpr bool kCopied = Layout::kPanel != Panel::kAddresses;
    if constexpr (kCopied && kRunBytes % 4 == 0 && 3 * kPixelStep < 4000 &&
                  Out::kWidth >= kPanelPixels) {
      const int top = kRows.origin(y_);
      const int left = kColumns.origin(x_);
      if (kAlwaysInOneRow || x_ + kPanelPixels <= Out::kWidth) {
        if (is_inside(top, left, left + (kPanelPixels - 1) * kColumns.stride)) {
          expand_runs(top, left, panel);
          return skip(kPanelPixels);
        }
      }
    }
    for (int pixel = 0; pixel < kPanelPixels; ++pixel) {
      Matrix<Layout, Out::kChannels, Window::kTaps * In::kChannels>::set_pixel(
          next(kCopied ? 0 : pixel), pixel, panel);
    }
  }

 private:
  static constexpr bool kAlwaysInOneRow = Out::kWidth % kPanelPixels == 0;
  /// Whether a patch that meets no padding lies in one piece, as along time.
  static constexpr bool kWholeInside =
      kPatchBytes % 4 == 0 && kRunsPerLine == 1 &&
      (kRows.size == 1 || (Rows::kAdjacent && kRows.dilation == 1 && kLineBytes == In::kRowBytes));

  KILONET_INLINE void skip(int pixels) noexcept {
    x_ += pixels;
    if (x_ == Out::kWidth) {
      x_ = 0;
      ++y_;
    }
  }

  KILONET_INLINE static bool is_inside(int top, int first_left, int last_left) noexcept {
    return (!kPaddedRows || (top >= 0 && top <= kLastTop)) &&
           (!kPaddedColumns || (first_left >= 0 && last_left <= kLastLeft));
  }

  KILONET_INLINE void expand_runs(int top, int left, Byte* panel) const noexcept {
    for (int line = 0; line < kRows.size; ++line) {
      const Byte* const first = rows_[top + line * kRows.dilation] + left * In::kPixelBytes;
      for (int run = 0; run < kRunsPerLine; ++run) {
        if constexpr (Layout::kPanel == Panel::kHalves) {
          tiles::spread<kRunBytes / 4, kPanelPixels, kPixelStep>(first + run * kRunStep, panel);
          panel += kPanelPixels * kRunBytes;
        } else {
          tiles::expand<Layout::kPaired, kRunBytes / 4, kPanelPixels, kPixelStep>(
              first + run * kRunStep, panel);
          panel += 2 * kPanelPixels * kRunBytes;
        }
      }
    }
  }

  KILONET_INLINE static void copy_line(Byte* to, const Byte* from) noexcept {
    for (int run = 0; run < kRunsPerLine; ++run) {
      copy<kRunBytes>(to + run * kRunBytes, from + run * kRunStep);
    }
  }

  /// A few short lines are unrolled here, since -Os would leave a loop that costs as much as they
  /// do.
  template <int Line>
  KILONET_INLINE void gather_inside(int top, int left, Byte* to) const noexcept {
    constexpr int kEnd = kRows.size <= 4 && kLineBytes <= 16 ? Line + 1 : kRows.size;
    for (int line = Line; line < kEnd; ++line) {
      copy_line(to + line * kLineBytes,
                rows_[top + line * kRows.dilation] + left * In::kPixelBytes);
    }
    if constexpr (kEnd < kRows.size) gather_inside<kEnd>(top, left, to);
  }

  KILONET_KERNEL static void gather_at_edge(Rows rows, int top, int left, Raw padding,
                                            Byte* to) noexcept {
    for (int line = 0; line < kRows.size; ++line, to += kLineBytes) {
      const int y = top + line * kRows.dilation;
      if (!is_within(y, In::kHeight)) {
        fill_run<kLineBytes>(to, padding);
      } else if (left >= 0 && left <= kLastLeft) {
        copy_line(to, rows[y] + left * In::kPixelBytes);
      } else {
        const Byte* const row = rows[y];
        for (int tap = 0; tap < kColumns.size; ++tap) {
          const int x = left + tap * kColumns.dilation;
          if (is_within(x, In::kWidth)) {
            copy<In::kPixelBytes>(to + tap * In::kPixelBytes, row + x * In::kPixelBytes);
          } else {
            fill_run<In::kPixelBytes>(to + tap * In::kPixelBytes, padding);
          }
        }
      }
    }
  }

  /// A run that is whole words starts at a whole word of the gathered patch.
  template <int Bytes>
  KILONET_INLINE static void fill_run(Byte* to, Raw padding) noexcept {
    if constexpr (sizeof(Raw) <= 2 && Bytes % 4 == 0) {
      fill(to, Bytes / 4, in_each_lane(padding));
    } else {
      fill(to, Bytes / kSizeOf<Raw>, padding);
    }
  }

  Rows rows_;
  Byte* gathered_;
  int y_;
  int x_ = 0;
  Raw padding_;
};

}  // namespace kilonet::detail
