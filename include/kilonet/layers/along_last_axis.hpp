#pragma once

#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail {

/// A layer that gives each run of the last axis to `Run::normalise`. It may work in place,
/// unless the output is wider.
template <template <typename, typename, int> class Run, typename InputT, typename OutputT>
class AlongLastAxis {
  static constexpr int kCount = InputT::dim(InputT::kRank - 1);
  using Each = Run<typename InputT::Format, typename OutputT::Format, kCount>;

 public:
  using Input = InputT;
  using Output = OutputT;
  using Constants = typename Each::Constants;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = Output::kBytes == Input::kBytes ? 0 : Output::kBytes;

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    constexpr int kRunBytes = kCount * kSizeOf<typename Input::Raw>;
    for (int first = 0; first < Input::kBytes; first += kRunBytes)
      Each::normalise(constants, in + first, out + first * (Output::kBytes / Input::kBytes));
  }
};

}  // namespace kilonet::detail
