#pragma once

#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// Runs a layer of one input on `Count` inputs that lie one after another.
template <int Count, typename Layer>
struct Batched {
  using Input = Tensor<typename Layer::Input::Format, Count, Layer::Input::kSize>;
  using Output = Tensor<typename Layer::Output::Format, Count, Layer::Output::kSize>;
  using Constants = typename Layer::Constants;

  static constexpr int kWorkspaceBytes = Layer::kWorkspaceBytes;
  static constexpr int kLead = Output::kBytes;

  template <typename... Workspace>
  static void run(const Constants& constants, const Byte* in, Byte* out,
                  Workspace... workspace) noexcept {
    for (int i = 0; i < Count; ++i) {
      Layer::run(constants, in + i * Layer::Input::kBytes, out + i * Layer::Output::kBytes,
                 workspace...);
    }
  }
};

}  // namespace kilonet
