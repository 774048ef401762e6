// A function of two tensors, value by value. An operand's axis of size 1 repeats.
#pragma once

#include "kilonet/backend/clamp.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet::detail {

/// The output may replace an operand of its own size, but must keep clear of one that repeats.
constexpr int broadcast_lead(int operand_bytes, int out_bytes) noexcept {
  return operand_bytes == out_bytes ? 0 : out_bytes;
}

/// `Operation::apply<Count, AStep, BStep>` computes one run along the last axis, and saturates.
template <typename Operation, typename A, typename B, typename OutputT>
class Broadcast {
  static_assert(A::kRank == OutputT::kRank && B::kRank == OutputT::kRank && OutputT::kRank > 0,
                "kilonet: give both operands the output's rank, with 1 on the axes that repeat");

 public:
  using Input = A;
  using SecondInput = B;
  using Output = OutputT;

  struct Constants {
    typename Operation::Rescale rescale;
    Bounds<typename Output::Raw> bounds;  ///< The fused activation.
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = broadcast_lead(A::kBytes, Output::kBytes);
  static constexpr int kSecondLead = broadcast_lead(B::kBytes, Output::kBytes);

  KILONET_KERNEL static void run(const Constants& constants, const Byte* a, const Byte* b,
                                 Byte* out) noexcept {
    walk<0>(constants, a, b, out);
    apply_bounds(out, 1, Output::kSize, {0, Output::kSize}, constants.bounds);
  }

 private:
  template <typename T, int Axis>
  static constexpr int kStep = T::dim(Axis) == 1 ? 0 : T::stride(Axis);

  template <typename T, int Axis>
  static constexpr int kStepBytes = kStep<T, Axis>* kSizeOf<typename T::Raw>;

  template <int Axis>
  KILONET_INLINE static void walk(const Constants& constants, const Byte* a, const Byte* b,
                                  Byte* out) noexcept {
    constexpr int kSize = Output::dim(Axis);
    static_assert((A::dim(Axis) == 1 || A::dim(Axis) == kSize) &&
                      (B::dim(Axis) == 1 || B::dim(Axis) == kSize),
                  "kilonet: make each of an operand's dimensions 1 or the output's");
    if constexpr (Axis + 1 == Output::kRank) {
      Operation::template apply<kSize, kStep<A, Axis>, kStep<B, Axis>>(a, b, out,
                                                                       constants.rescale);
    } else {
      for (int i = 0; i < kSize; ++i) {
        walk<Axis + 1>(constants, a + i * kStepBytes<A, Axis>, b + i * kStepBytes<B, Axis>,
                       out + i * kStepBytes<Output, Axis>);
      }
    }
  }
};

}  // namespace kilonet::detail
