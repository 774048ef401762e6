// A model is a list of steps: layers, each with its constants and its places in scratch.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kilonet/tensor/memory.hpp"

namespace kilonet {

template <typename... Items>
struct List {
  static constexpr std::size_t kSize = sizeof...(Items);
};

/// An operand at an offset in scratch.
template <int Offset>
struct At {
  static constexpr int kOffset = Offset;

  template <typename Constants>
  KILONET_INLINE static Byte* address(const Constants& /*constants*/, Byte* scratch) noexcept {
    return scratch + Offset;
  }
};

/// An input that is a member of the model's constants.
template <auto Member>
struct Stored {
  static constexpr int kOffset = -1;

  template <typename Constants>
  KILONET_INLINE static const Byte* address(const Constants& constants,
                                            Byte* /*scratch*/) noexcept {
    return reinterpret_cast<const Byte*>(constants.*Member);
  }
};

namespace detail {

/// Bytes in scratch, or with a negative offset, elsewhere.
struct Extent {
  int offset;
  int bytes;

  constexpr int end() const noexcept { return offset < 0 ? 0 : offset + bytes; }
  constexpr bool is_clear_of(Extent other) const noexcept {
    return end() <= other.offset || other.end() <= offset || bytes == 0 || other.bytes == 0;
  }
};

/// A layer's kLead says how far its output may overlap an input: not at all, or by starting at
/// least that many bytes before it.
constexpr bool may_write(Extent output, Extent input, int lead) noexcept {
  return output.is_clear_of(input) || output.offset + lead <= input.offset;
}

template <typename Layer, typename = void>
inline constexpr int kInputCount = 1;
template <typename Layer>
inline constexpr int kInputCount<Layer, std::void_t<typename Layer::SecondInput>> = 2;

}  // namespace detail

/// `Member` points to the layer's constants within the model's. `Places` are those of its inputs,
/// its output and, if it needs one, its workspace.
template <typename LayerT, auto Member, typename... Places>
class Step {
 public:
  using Layer = LayerT;

  template <typename Constants>
  KILONET_INLINE static void run(const Constants& constants, Byte* scratch) noexcept {
    Layer::run(constants.*Member, Places::address(constants, scratch)...);
  }

  /// Whether no write can reach a byte that is still to be read, or leave the scratch.
  static constexpr bool fits(int scratch_bytes) noexcept {
    constexpr int kOffsets[] = {Places::kOffset..., 0};
    const detail::Extent output = {kOffsets[kInputs], Layer::Output::kBytes};
    const detail::Extent workspace = {kOffsets[kInputs + 1], Layer::kWorkspaceBytes};
    const auto may_read = [&](detail::Extent input, int lead) {
      return detail::may_write(output, input, lead) && workspace.is_clear_of(input) &&
             input.end() <= scratch_bytes;
    };
    if constexpr (kInputs == 2) {
      if (!may_read({kOffsets[1], Layer::SecondInput::kBytes}, Layer::kSecondLead)) return false;
    }
    return may_read({kOffsets[0], Layer::Input::kBytes}, Layer::kLead) &&
           workspace.is_clear_of(output) && workspace.offset % kScratchAlignment == 0 &&
           output.end() <= scratch_bytes && workspace.end() <= scratch_bytes;
  }

 private:
  static constexpr int kInputs = detail::kInputCount<Layer>;
  static_assert(sizeof...(Places) == kInputs + (Layer::kWorkspaceBytes > 0 ? 2 : 1),
                "kilonet::Step: give one place for each input, one for the output, and one for "
                "the workspace if the layer's kWorkspaceBytes is not 0");
};

}  // namespace kilonet
