#pragma once

#include <type_traits>

#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// (x - mean) / sqrt(variance + epsilon) along the last axis: layer normalisation before its gains.
template <typename InputT, typename OutputT>
struct Normalise {
  static_assert(std::is_same_v<typename InputT::Format, Float32> && std::is_same_v<InputT, OutputT>,
                "kilonet::Normalise: use Float32 and one shape for both tensors");

  using Input = InputT;
  using Output = OutputT;

  struct Constants {
    float epsilon;
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_KERNEL static void run(const Constants constants, const Byte* in, Byte* out) noexcept {
    using detail::load;
    constexpr int kCount = Input::dim(Input::kRank - 1);
    for (int first = 0; first < Input::kSize; first += kCount) {
      float sum = 0;
      for (int i = first; i < first + kCount; ++i) sum += load<float>(in, i);
      const float mean = sum / kCount;
      float squares = 0;
      for (int i = first; i < first + kCount; ++i) {
        squares += (load<float>(in, i) - mean) * (load<float>(in, i) - mean);
      }
      const float gain = 1 / __builtin_sqrtf(squares / kCount + constants.epsilon);
      for (int i = first; i < first + kCount; ++i) {
        detail::store(out, i, (load<float>(in, i) - mean) * gain);
      }
    }
  }
};

}  // namespace kilonet
