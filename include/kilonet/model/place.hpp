// Where the operands of a step lie.
#pragma once

#include "kilonet/tensor/memory.hpp"

namespace kilonet {
namespace detail {

/// The parts of a model's memory. Only scratch may be shared with other models.
enum class Area { kScratch, kState, kPorts, kConstants };

/// One value for each area that is written.
template <typename T>
struct ByArea {
  T scratch;
  T state;
  T ports;

  KILONET_DETAIL_INLINE constexpr T operator[](Area area) const noexcept {
    return area == Area::kScratch ? scratch : area == Area::kState ? state : ports;
  }
};

using Memory = ByArea<Byte*>;

/// The state starts with a count of runs, which is 0 until the rest is written.
inline constexpr int kRunCountBytes = 4;

/// What so many bytes take of an area, if the next place is to be aligned too.
constexpr int aligned_size(int bytes) noexcept {
  return divide_up(bytes, kScratchAlignment) * kScratchAlignment;
}

template <Area Where, int Offset>
struct Place {
  static constexpr Area kArea = Where;
  static constexpr int kOffset = Offset;

  template <typename Constants>
  KILONET_DETAIL_INLINE static Byte* address(const Constants& /*constants*/,
                                             const Memory& memory) noexcept {
    return memory[Where] + Offset;
  }
};

}  // namespace detail

/// An offset in scratch.
template <int Offset>
using At = detail::Place<detail::Area::kScratch, Offset>;

/// An offset in what carries from run to run.
template <int Offset>
using InState = detail::Place<detail::Area::kState, Offset>;

/// An offset in the memory that inputs have to themselves.
template <int Offset>
using InPorts = detail::Place<detail::Area::kPorts, Offset>;

/// An input that is a member of the model's constants.
template <auto Member>
struct Stored {
  static constexpr detail::Area kArea = detail::Area::kConstants;
  static constexpr int kOffset = 0;

  template <typename Constants>
  KILONET_DETAIL_INLINE static const Byte* address(const Constants& constants,
                                                   const detail::Memory& /*memory*/) noexcept {
    return reinterpret_cast<const Byte*>(constants.*Member);
  }
};

}  // namespace kilonet
