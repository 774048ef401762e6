// A function of two tensors, value by value. An operand's axis of size 1 repeats.
#pragma once

#include "kilonet/backend/clamp.hpp"
#include "kilonet/layers/affine_pair.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

/// The output may replace an operand of its own size, but must keep clear of one that repeats.
constexpr int broadcast_lead(int operand_bytes, int out_bytes) noexcept {
  return operand_bytes == out_bytes ? 0 : out_bytes;
}

template <PairFunction Function, typename A, typename B, typename OutputT>
class Broadcast {
  static_assert(A::kRank == OutputT::kRank && B::kRank == OutputT::kRank && OutputT::kRank > 0,
                "kilonet::Add and the like: the ranks differ; give both operands the output's "
                "rank, with 1 on the axes that repeat");

  using Operation =
      Pair<Function, typename A::Format, typename B::Format, typename OutputT::Format>;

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

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* a, const Byte* b,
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
  KILONET_DETAIL_INLINE static void walk(const Constants& constants, const Byte* a, const Byte* b,
                                         Byte* out) noexcept {
    constexpr int kSize = Output::dim(Axis);
    static_assert((A::dim(Axis) == 1 || A::dim(Axis) == kSize) &&
                      (B::dim(Axis) == 1 || B::dim(Axis) == kSize),
                  "kilonet::Add and the like: the shapes do not broadcast; make each of an "
                  "operand's dimensions 1 or the output's");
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

/// An affine sum whose constants tell which operand has the larger scale.
template <PairFunction Function, PairFunction Swapped, typename A, typename B, typename Output>
struct Unordered : Broadcast<Function, A, B, Output> {
  struct Constants {
    AddRescale rescale;
    Bounds<typename Output::Raw> bounds;
    std::int32_t second_leads;
  };

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* a, const Byte* b,
                                        Byte* out) noexcept {
    if (constants.second_leads != 0)
      return Broadcast<Swapped, B, A, Output>::run({constants.rescale, constants.bounds}, b, a,
                                                   out);
    Broadcast<Function, A, B, Output>::run({constants.rescale, constants.bounds}, a, b, out);
  }
};

}  // namespace detail

/// In an affine format, `a` is the operand of the larger scale. So it is for Sub and SubFrom.
template <typename A, typename B, typename Output>
using Add = detail::Broadcast<detail::PairFunction::kAdd, A, B, Output>;

/// a - b
template <typename A, typename B, typename Output>
using Sub = detail::Broadcast<detail::PairFunction::kSub, A, B, Output>;

/// b - a
template <typename A, typename B, typename Output>
using SubFrom = detail::Broadcast<detail::PairFunction::kSubFrom, A, B, Output>;

/// Add and Sub for affine scales that may change.
template <typename A, typename B, typename Output>
using UnorderedAdd =
    detail::Unordered<detail::PairFunction::kAdd, detail::PairFunction::kAdd, A, B, Output>;

template <typename A, typename B, typename Output>
using UnorderedSub =
    detail::Unordered<detail::PairFunction::kSub, detail::PairFunction::kSubFrom, A, B, Output>;

template <typename A, typename B, typename Output>
using Mul = detail::Broadcast<detail::PairFunction::kMul, A, B, Output>;

/// a / b. An integer quotient by 0 saturates, and 0 / 0 is 0.
template <typename A, typename B, typename Output>
using Div = detail::Broadcast<detail::PairFunction::kDiv, A, B, Output>;

template <typename A, typename B, typename Output>
using Maximum = detail::Broadcast<detail::PairFunction::kMaximum, A, B, Output>;

template <typename A, typename B, typename Output>
using Minimum = detail::Broadcast<detail::PairFunction::kMinimum, A, B, Output>;

/// a from 0 up, and a * b below.
template <typename A, typename B, typename Output>
using Prelu = detail::Broadcast<detail::PairFunction::kPrelu, A, B, Output>;

/// 1 where a > b, else 0.
template <typename A, typename B, typename Output>
using Greater = detail::Broadcast<detail::PairFunction::kGreater, A, B, Output>;

template <typename A, typename B, typename Output>
using AtLeast = detail::Broadcast<detail::PairFunction::kAtLeast, A, B, Output>;

template <typename A, typename B, typename Output>
using Equal = detail::Broadcast<detail::PairFunction::kEqual, A, B, Output>;

/// a^b
template <typename A, typename B, typename Output>
using Power = detail::Broadcast<detail::PairFunction::kPower, A, B, Output>;

/// (a - b)^2
template <typename A, typename B, typename Output>
using SquaredDifference = detail::Broadcast<detail::PairFunction::kSquaredDifference, A, B, Output>;

/// Of a / b, exactly, with the sign of a.
template <typename A, typename B, typename Output>
using Remainder = detail::Broadcast<detail::PairFunction::kRemainder, A, B, Output>;

/// a where b is not 0, else 0.
template <typename A, typename B, typename Output>
using Mask = detail::Broadcast<detail::PairFunction::kMask, A, B, Output>;

}  // namespace kilonet
