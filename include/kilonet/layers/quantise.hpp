// The layers between floats and integers.
#pragma once

#include <type_traits>

#include "kilonet/numeric/real.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

/// An output wider than its input gains on it as it is written.
constexpr int conversion_lead(int in_bytes, int out_bytes) noexcept {
  return greater(out_bytes - in_bytes, 0);
}

}  // namespace detail

/// Float to an integer format, by that format's rounding. It saturates, and reads NaN as 0.
template <typename InputT, typename OutputT>
struct Quantise {
  static_assert(std::is_same_v<typename InputT::Format, Float32> &&
                    std::is_integral_v<typename OutputT::Raw> && InputT::kSize == OutputT::kSize,
                "kilonet::Quantise: unsupported tensors; go from Float32 to an integer tensor of "
                "the same size");

  using Input = InputT;
  using Output = OutputT;
  using Constants = Quantisation;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = detail::conversion_lead(Input::kBytes, Output::kBytes);

  KILONET_DETAIL_KERNEL static void run(const Constants constants, const Byte* in,
                                        Byte* out) noexcept {
    for (int i = 0; i < Input::kSize; ++i) {
      const auto value = detail::load<float>(in, i);
      detail::store(out, i, detail::quantise<typename Output::Format>(value, constants));
    }
  }
};

/// To whole numbers in Int32 or Int64, toward 0. It saturates at 32 bits, and reads NaN as 0.
template <typename InputT, typename OutputT>
struct Cast {
  static_assert(sizeof(typename InputT::Raw) >= 4 && std::is_integral_v<typename OutputT::Raw> &&
                    sizeof(typename OutputT::Raw) >= 4 && InputT::kSize == OutputT::kSize,
                "kilonet::Cast: unsupported tensors; go from Float32, Int32 or Int64 to Int32 or "
                "Int64 of one size");
  using Input = InputT;
  using Output = OutputT;
  using Constants = detail::NoConstants;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = detail::conversion_lead(Input::kBytes, Output::kBytes);

  KILONET_DETAIL_KERNEL static void run(Constants /*none*/, const Byte* in, Byte* out) noexcept {
    for (int i = 0; i < Input::kSize; ++i)
      detail::store<typename Output::Raw>(out, i,
                                          detail::whole(detail::load<typename Input::Raw>(in, i)));
  }
};

/// An integer format to float.
template <typename InputT, typename OutputT>
struct Dequantise {
  static_assert(std::is_same_v<typename OutputT::Format, Float32> &&
                    std::is_integral_v<typename InputT::Raw> && InputT::kSize == OutputT::kSize,
                "kilonet::Dequantise: unsupported tensors; go from an integer tensor to Float32 of "
                "the same size");

  using Input = InputT;
  using Output = OutputT;
  using Constants = Quantisation;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = detail::conversion_lead(Input::kBytes, Output::kBytes);

  KILONET_DETAIL_KERNEL static void run(const Constants constants, const Byte* in,
                                        Byte* out) noexcept {
    for (int i = 0; i < Input::kSize; ++i) {
      detail::store(out, i,
                    detail::dequantise(detail::load<typename Input::Raw>(in, i), constants));
    }
  }
};

}  // namespace kilonet
