#pragma once

#include "kilonet/layers/lookup.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet {

/// A layer whose 8-bit results then pass through a table, in place.
template <typename Layer>
struct WithTable : Layer {
  using Output = typename Layer::Output;

  struct Constants {
    typename Layer::Constants layer;
    Byte table[256];  ///< By the result's byte.
  };

  /// The output comes after one input or two, and before any workspace.
  template <typename... Places>
  KILONET_DETAIL_INLINE static void run(const Constants& constants, Places... places) noexcept {
    constexpr std::size_t kOutput = sizeof...(Places) - (Layer::kWorkspaceBytes > 0 ? 2 : 1);
    const Byte* const at[] = {places...};
    Layer::run(constants.layer, places...);
    detail::look_up(constants.table, at[kOutput], const_cast<Byte*>(at[kOutput]), Output::kSize);
  }

  /// For all blocks of channels.
  template <typename Rows>
  KILONET_DETAIL_INLINE static void run_rows(const Constants& constants, Rows rows, Byte* out,
                                             Byte* workspace, detail::Region region) noexcept {
    Layer::run_rows(constants.layer, rows, out, workspace, region);
    detail::look_up(constants.table, out, out, region.rows.size() * Output::stride(0));
  }
};

}  // namespace kilonet
