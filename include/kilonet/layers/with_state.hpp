#pragma once

#include <type_traits>

#include "kilonet/layers/recurrent.hpp"

namespace kilonet {

/// A recurrent layer with its state as further inputs and outputs: the hidden state, then an LSTM's
/// memory. A new state may replace the old one.
template <typename Layer>
class WithState {
  template <typename First>
  using AndState = std::conditional_t<Layer::kHasMemory,
                                      List<First, typename Layer::Hidden, typename Layer::Memory>,
                                      List<First, typename Layer::Hidden>>;

 public:
  using Inputs = AndState<typename Layer::Input>;
  using Outputs = AndState<typename Layer::Output>;
  using Constants = typename Layer::Constants;

  static constexpr int kWorkspaceBytes = Layer::kStepWorkspaceBytes;

  static constexpr int lead(int output, int input) noexcept {
    constexpr int kBytes[] = {Layer::Output::kBytes, Layer::Hidden::kBytes, Layer::Memory::kBytes};
    return output != input ? kBytes[output] : output == 0 ? Layer::kLead : 0;
  }

  /// `places` are those of the Inputs, the Outputs and the workspace.
  template <typename... Places>
  KILONET_DETAIL_INLINE static void run(const Constants& constants, Places... places) noexcept {
    constexpr int kCount = Inputs::kSize;
    const Byte* const at[] = {places...};
    const auto writable = [&at](int index) { return const_cast<Byte*>(at[kCount + index]); };
    const detail::CellState state = {writable(1), writable(kCount - 1)};
    if (at[1] != state.hidden) detail::copy<Layer::Hidden::kBytes>(state.hidden, at[1]);
    if (Layer::kHasMemory && at[2] != state.memory) {
      detail::copy<Layer::Memory::kBytes>(state.memory, at[2]);
    }
    Layer::resume(constants, at[0], writable(0), state, writable(kCount));
  }
};

}  // namespace kilonet
