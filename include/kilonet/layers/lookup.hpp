#pragma once

#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// Any function of one 8-bit value: Logistic, Tanh, a ReLU on its own, or a change of scale or
/// type.
template <typename InputT, typename OutputT>
struct Lookup {
  static_assert(InputT::kBytes == InputT::kSize && OutputT::kBytes == InputT::kSize,
                "kilonet::Lookup: give both tensors an 8-bit format and the same size");

  using Input = InputT;
  using Output = OutputT;

  struct Constants {
    /// By the input's byte: for int8, the results of 0 to 127, then of -128 to -1.
    typename Output::Raw table[256];
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_KERNEL static void run(const Constants& constants, const Byte* in, Byte* out) noexcept {
    constexpr int kWhole = Input::kSize / 4 * 4;
    for (int i = 0; i < kWhole; i += 4) {  // Four at a time, so that the loads pipeline.
      const auto a = constants.table[in[i]];
      const auto b = constants.table[in[i + 1]];
      const auto c = constants.table[in[i + 2]];
      const auto d = constants.table[in[i + 3]];
      detail::store(out, i, a);
      detail::store(out, i + 1, b);
      detail::store(out, i + 2, c);
      detail::store(out, i + 3, d);
    }
    for (int i = kWhole; i < Input::kSize; ++i) detail::store(out, i, constants.table[in[i]]);
  }
};

}  // namespace kilonet
