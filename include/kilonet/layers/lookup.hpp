#pragma once

#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

/// Four at a time, so that the loads pipeline.
KILONET_DETAIL_KERNEL inline void look_up(const Byte* table, const Byte* in, Byte* out,
                                          int count) noexcept {
  const auto four = [table](const Byte* from, Byte* to) KILONET_DETAIL_INLINE_LAMBDA {
    const Byte results[] = {table[from[0]], table[from[1]], table[from[2]], table[from[3]]};
    to[0] = results[0];
    to[1] = results[1];
    to[2] = results[2];
    to[3] = results[3];
  };
  for (; count >= 8; count -= 8, in += 8, out += 8) {
    four(in, out);
    four(in + 4, out + 4);
  }
  for (int i = 0; i < count; ++i) out[i] = table[in[i]];
}

}  // namespace detail

/// Any function of one 8-bit value: Logistic, Tanh, a ReLU on its own, or a change of scale or
/// type.
template <typename InputT, typename OutputT>
struct Lookup {
  static_assert(
      InputT::kBytes == InputT::kSize && OutputT::kBytes == InputT::kSize,
      "kilonet::Lookup: unsupported tensors; give both tensors an 8-bit format and the same size");

  using Input = InputT;
  using Output = OutputT;

  struct Constants {
    /// By the input's byte: for int8, the results of 0 to 127, then of -128 to -1.
    typename Output::Raw table[256];
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_DETAIL_INLINE static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    detail::look_up(reinterpret_cast<const Byte*>(constants.table), in, out, Input::kSize);
  }
};

}  // namespace kilonet
