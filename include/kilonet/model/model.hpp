#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/model/status.hpp"
#include "kilonet/model/step.hpp"
#include "kilonet/numeric/real.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// An input or an output of a model. A generated one adds kName, kScale and kZeroPoint.
template <typename Tensor, typename Place>
struct Port : Tensor {
  static constexpr int kOffset = Place::kOffset;
};

namespace detail {

template <std::size_t Index, typename Ports>
struct PortAt {
  static_assert(kNever<Ports>, "kilonet::Model: no such input or output; count from 0");
};
template <std::size_t Index, typename First, typename... Rest>
struct PortAt<Index, List<First, Rest...>> : PortAt<Index - 1, List<Rest...>> {};
template <typename First, typename... Rest>
struct PortAt<0, List<First, Rest...>> {
  using Type = First;
};

// Steps expand in array initialisers, since Clang folds no more than 256 terms.

template <typename... Steps>
constexpr bool all_fit(List<Steps...> /*steps*/, [[maybe_unused]] int scratch_bytes) noexcept {
  const bool verdicts[] = {true, Steps::fits(scratch_bytes)...};
  for (const bool fits : verdicts) {
    if (!fits) return false;
  }
  return true;
}

template <typename Constants, typename... Steps>
KILONET_INLINE void run_all(List<Steps...> /*steps*/, [[maybe_unused]] const Constants& constants,
                            [[maybe_unused]] Byte* scratch) noexcept {
  [[maybe_unused]] const char in_order[] = {'\0', (Steps::run(constants, scratch), '\0')...};
}

}  // namespace detail

/// A model and all its memory. All zero bytes are a valid start, so a static one lives in .bss.
/// One object serves one caller at a time; two objects run independently.
template <typename Graph, typename... Policies>
class Model {
  static_assert(sizeof...(Policies) == 0, "kilonet::Model: unknown policy; write Model<>");
  static_assert(detail::all_fit(typename Graph::Steps{}, Graph::kScratchBytes),
                "kilonet::Model: a step's operands overlap or leave the scratch; generate the "
                "header again");

 public:
  /// Each has Raw, kName, kShape, kSize, kScale and kZeroPoint.
  template <std::size_t I = 0>
  using Input = typename detail::PortAt<I, typename Graph::Inputs>::Type;
  template <std::size_t I = 0>
  using Output = typename detail::PortAt<I, typename Graph::Outputs>::Type;

  static constexpr std::size_t kInputCount = Graph::Inputs::kSize;
  static constexpr std::size_t kOutputCount = Graph::Outputs::kSize;
  static constexpr std::size_t kScratchBytes = Graph::kScratchBytes;
  static constexpr std::size_t kStateBytes = 0;
  static constexpr std::size_t kWeightBytes = sizeof(Graph::constants());
  static constexpr std::uint64_t kModelHash = Graph::kModelHash;
  static constexpr std::uint64_t kStructureHash = Graph::kStructureHash;

  /// Where to write an input. Write every input before each run().
  template <std::size_t I = 0>
  auto input() noexcept {
    using Raw = typename Input<I>::Raw;
    return View<Raw, Input<I>::kSize>(static_cast<Raw*>(address<Input<I>>()));
  }

  /// Writes an input from Input<I>::kSize real values. They saturate, and NaN becomes 0.
  template <std::size_t I = 0>
  void set_input(const float* values) noexcept {
    using In = Input<I>;
    for (int i = 0; i < In::kSize; ++i) {
      if constexpr (std::is_integral_v<typename In::Raw>) {
        detail::store(address<In>(), i,
                      detail::quantise<typename In::Raw>(values[i], {In::kScale, In::kZeroPoint}));
      } else {
        // As bits, since -ffast-math need not keep a NaN through a float.
        detail::store(address<In>(), i, detail::is_nan(values[i]) ? 0 : detail::bits_of(values[i]));
      }
    }
  }

  /// Computes the outputs. It may overwrite the inputs.
  Status run() noexcept {
    detail::run_all(typename Graph::Steps{}, Graph::constants(), scratch_);
    return Status::kOk;
  }

  /// An output of the last run(), valid until an input is next written.
  template <std::size_t I = 0>
  auto output() const noexcept {
    using Raw = const typename Output<I>::Raw;
    return View<Raw, Output<I>::kSize>(static_cast<Raw*>(address<Output<I>>()));
  }

  /// One element of an output, as a real value.
  template <std::size_t I = 0>
  float output_value(std::size_t index) const noexcept {
    using Out = Output<I>;
    const auto raw = detail::load<typename Out::Raw>(address<Out>(), static_cast<int>(index));
    if constexpr (std::is_integral_v<typename Out::Raw>) {
      return detail::dequantise(raw, {Out::kScale, Out::kZeroPoint});
    } else {
      return raw;
    }
  }

  /// Returns to the initial state. With kStateBytes 0, nothing carries from one run to the next.
  void reset() noexcept {}

 private:
  template <typename Port>
  KILONET_INLINE void* address() noexcept {
    return scratch_ + Port::kOffset;
  }
  template <typename Port>
  KILONET_INLINE const void* address() const noexcept {
    return scratch_ + Port::kOffset;
  }

  alignas(kScratchAlignment) Byte scratch_[kScratchBytes] = {};
};

}  // namespace kilonet
