// What the layers with a sliding window share.
#pragma once

#include "kilonet/tensor/tensor.hpp"
#include "kilonet/tensor/window.hpp"

namespace kilonet::detail {

/// Each spatial layer adds `run`, and `run_rows(constants, rows, out, workspace, region)`, which
/// writes the region's rows one after another from `out` on.
template <typename InputT, typename OutputT, typename Window>
struct Spatial {
  using Input = InputT;
  using Output = OutputT;

  /// The input rows that these output rows read.
  static constexpr Range input_rows(Range output_rows) noexcept {
    return Window::kRows.reach(output_rows, In::kHeight);
  }

 protected:
  using In = Picture<Input>;
  using Out = Picture<Output>;

  static constexpr int kRowLead =
      row_lead(Window::kRows, {In::kHeight, In::kRowBytes}, {Out::kHeight, Out::kRowBytes});
};

/// 0 <= index < size, in one comparison.
KILONET_DETAIL_INLINE constexpr bool is_within(int index, int size) noexcept {
  return static_cast<unsigned>(index) < static_cast<unsigned>(size);
}

}  // namespace kilonet::detail
