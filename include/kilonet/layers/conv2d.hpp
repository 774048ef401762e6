#pragma once

#include "kilonet/layers/patches.hpp"
#include "kilonet/layers/weighted.hpp"

namespace kilonet {
namespace detail {

/// The panel, then the gathered patches.
constexpr int conv_workspace_bytes(int patch_bytes, bool whole, Panel panel) noexcept {
  return panel_bytes(panel, patch_bytes) + gather_bytes(patch_bytes, whole, panel);
}

/// A panel that starts in one row may write three pixels into the next ones.
constexpr int conv_lead(int row_lead, int out_pixel_bytes) noexcept {
  return row_lead + (kPanelPixels - 1) * out_pixel_bytes;
}

}  // namespace detail

/// Each output pixel is a Dense of its window. A channel's weights run by row, column and input
/// channel.
template <typename Input, typename Weight, typename Output, typename Window,
          typename Layout = detail::PlainFor<Input, Weight, Output>>
class Conv2D : public detail::Spatial<Input, Output, Window> {
  using Base = detail::Spatial<Input, Output, Window>;
  using Weighted = detail::Weighted<Input, Weight, Output, Layout>;
  using In = typename Base::In;
  using Out = typename Base::Out;
  template <typename Rows>
  using Patches = detail::Patches<Input, Output, Window, Layout, Rows>;

  static constexpr int kDepth = Window::kTaps * In::kChannels;
  static constexpr bool kHasPanel = Layout::kPanel != detail::Panel::kNone;
  static constexpr int kPanelBytes =
      detail::panel_bytes(Layout::kPanel, Window::kTaps* In::kPixelBytes);

 public:
  using Constants = typename Weighted::template Constants<Out::kChannels, kDepth>;

  static constexpr int kWorkspaceBytes = kPanelBytes + Patches<PlainRows<Input>>::kGatherBytes;
  static constexpr int kLead = detail::conv_lead(Base::kRowLead, Out::kPixelBytes);
  static constexpr int kBlockChannels = Layout::kBlockChannels;
  static constexpr int kBlocks = detail::divide_up(Out::kChannels, kBlockChannels);

  KILONET_KERNEL static void run(const Constants& constants, const Byte* in, Byte* out,
                                 Byte* workspace = nullptr) noexcept {
    convolve<Out::kHeight * Out::kWidth>(constants, PlainRows<Input>{in}, out, workspace,
                                         {{0, Out::kHeight}, {0, kBlocks}});
  }

  template <typename Rows>
  KILONET_KERNEL static void run_rows(const Constants& constants, Rows rows, Byte* out,
                                      Byte* workspace, Region region) noexcept {
    convolve<Out::kWidth>(constants, rows, out, workspace, region);
  }

 private:
  /// The region's count of pixels is a multiple of `Granule`.
  template <int Granule, typename Rows>
  KILONET_INLINE static void convolve(const Constants& constants, Rows rows, Byte* out,
                                      Byte* workspace, Region region) noexcept {
    using Matrix = detail::Matrix<Layout, Out::kChannels, kDepth>;
    using detail::kPanelPixels;
    const Range channels = detail::channels_of(region.blocks, kBlockChannels, Out::kChannels);
    const int pixels = region.rows.size() * Out::kWidth;
    Patches<Rows> patches(rows, region.rows.begin, constants.padding, workspace + kPanelBytes);
    Byte* next = out;
    int left = pixels;
    if constexpr (kHasPanel) {
      for (; left >= kPanelPixels; left -= kPanelPixels, next += kPanelPixels * Out::kPixelBytes) {
        patches.fill_panel(workspace);
        Matrix::panel(constants.weights, workspace, next, channels);
      }
    }
    if constexpr (!kHasPanel || Granule % kPanelPixels != 0) {
      for (; left > 0; --left, next += Out::kPixelBytes) {
        Matrix::row(constants.weights, patches.next(), next, channels);
      }
    }
    detail::apply_bounds(out, pixels, Out::kChannels, channels, constants.bounds);
  }
};

}  // namespace kilonet
