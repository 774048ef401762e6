#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/model/buffers.hpp"
#include "kilonet/model/graph.hpp"
#include "kilonet/model/scratch.hpp"
#include "kilonet/model/weights.hpp"

namespace kilonet {

/// A copy of a model's state. It is plain bytes, and may be stored anywhere.
template <std::size_t Bytes>
struct SavedState {
  std::uint64_t model;
  Byte bytes[Bytes];
};

namespace detail {

template <typename Port>
KILONET_INLINE void write_input(const float* values, void* raw,
                                Quantisation to = {Port::kScale, Port::kZeroPoint}) noexcept {
  for (int i = 0; i < Port::kSize; ++i) {
    if constexpr (std::is_integral_v<typename Port::Raw>) {
      store(raw, i, quantise<typename Port::Format>(values[i], to));
    } else {
      // As bits, since -ffast-math need not keep a NaN through a float.
      store(raw, i, is_nan(values[i]) ? 0 : bits_of(values[i]));
    }
  }
}

}  // namespace detail

/// A model and its memory. All zero bytes are a valid start, so a static one lives in .bss.
/// One object serves one caller at a time; two objects run independently.
template <typename Graph, typename... Policies>
class Model : public detail::Scratch<Graph::kScratchBytes, Policies...>,
              public detail::Weights<Graph>,
              detail::Storage<detail::Area::kState, Graph::kStateBytes>,
              detail::Storage<detail::Area::kPorts, Graph::kPortBytes> {
  static constexpr detail::ByArea<int> kSizes = {Graph::kScratchBytes, Graph::kStateBytes,
                                                 Graph::kPortBytes};
  static_assert(detail::all_fit(typename Graph::Steps{}, kSizes) &&
                    detail::all_fit(typename Graph::Starts{}, kSizes),
                "kilonet::Model: a step's operands overlap or leave the scratch; generate the "
                "header again");

 public:
  /// Each has Raw, kName, kShape, kSize, kScale and kZeroPoint.
  template <std::size_t I = 0>
  using Input = typename detail::ItemAt<I, typename Graph::Inputs>::Type;
  template <std::size_t I = 0>
  using Output = typename detail::ItemAt<I, typename Graph::Outputs>::Type;

  static constexpr std::size_t kInputCount = Graph::Inputs::kSize;
  static constexpr std::size_t kOutputCount = Graph::Outputs::kSize;
  static constexpr std::size_t kScratchBytes = Graph::kScratchBytes;
  static constexpr std::size_t kStateBytes = Graph::kStateBytes;
  static constexpr std::size_t kPortBytes = Graph::kPortBytes;
  static constexpr std::size_t kWeightBytes = sizeof(Graph::constants());
  static constexpr std::uint64_t kModelHash = Graph::kModelHash;
  static constexpr std::uint64_t kStructureHash = Graph::kStructureHash;

  using State = SavedState<detail::greater<std::size_t>(kStateBytes, kScratchAlignment)>;

  /// Where to write an input. Write every input before each run().
  template <std::size_t I = 0>
  auto input() noexcept {
    using Raw = typename Input<I>::Raw;
    return View<Raw, Input<I>::kSize>(static_cast<Raw*>(address<Input<I>>()));
  }

  /// Writes an input from Input<I>::kSize real values. They saturate, and NaN becomes 0.
  template <std::size_t I = 0>
  Status set_input(const float* values) noexcept {
    using In = Input<I>;
    if (In::Place::kArea == detail::Area::kScratch && !this->has_scratch()) {
      return Status::kNoScratch;
    }
    detail::write_input<In>(values, address<In>(), this->template quantisation<In>());
    return Status::kOk;
  }

  /// Computes the outputs. It may overwrite the inputs, unless they have memory of their own.
  Status run() noexcept {
    if (!this->has_scratch()) return Status::kNoScratch;
    const detail::Memory areas = memory();
    if constexpr (kStateBytes > 0) count_run(areas);
    detail::run_all(typename Graph::Steps{}, this->constants(), areas);
    return Status::kOk;
  }

  /// Runs from and to the caller's raw values: a buffer for each input, then one for each output.
  /// It only reads the inputs, and does nothing if a buffer is too small.
  template <typename... Buffers>
  BufferStatus run(Buffers&&... buffers) noexcept {
    static_assert(sizeof...(Buffers) == kInputCount + kOutputCount,
                  "kilonet::Model: give run() a buffer for each input, then one for each output");
    return run_between(std::index_sequence_for<Buffers...>(), buffers...);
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
      return detail::dequantise(raw, this->template quantisation<Out>());
    } else {
      return raw;
    }
  }

  /// Returns to the initial state. With kStateBytes 0, nothing carries from one run to the next.
  void reset() noexcept {
    if constexpr (kStateBytes > 0) detail::store<std::uint32_t>(memory().state, 0, 0);
  }

  void save_state(State& saved) const noexcept {
    saved.model = Graph::kStateHash;
    detail::copy<Graph::kStateBytes>(saved.bytes, memory().state);
  }

  /// Changes nothing if the state is that of another model.
  Status restore_state(const State& saved) noexcept {
    if (saved.model != Graph::kStateHash) return Status::kOtherModel;
    detail::copy<Graph::kStateBytes>(memory().state, saved.bytes);
    return Status::kOk;
  }

 private:
  /// The inputs, then the outputs.
  template <std::size_t I>
  using PortOf =
      typename std::conditional_t<(I < kInputCount), detail::ItemAt<I, typename Graph::Inputs>,
                                  detail::ItemAt<I - kInputCount, typename Graph::Outputs>>::Type;

  KILONET_INLINE detail::Memory memory() const noexcept {
    return {detail::Scratch<kScratchBytes, Policies...>::bytes(),
            detail::Storage<detail::Area::kState, kStateBytes>::bytes(),
            detail::Storage<detail::Area::kPorts, kPortBytes>::bytes()};
  }

  /// Null if the port lies in scratch that the model has not been given.
  template <typename Port>
  KILONET_INLINE void* address() const noexcept {
    if (Port::Place::kArea == detail::Area::kScratch && !this->has_scratch()) return nullptr;
    return Port::Place::address(this->constants(), memory());
  }

  KILONET_INLINE void count_run(const detail::Memory& areas) const noexcept {
    const auto runs = detail::load<std::uint32_t>(areas.state);
    if (runs == 0) detail::run_all(typename Graph::Starts{}, this->constants(), areas);
    std::uint32_t next = 1;
    if constexpr (Graph::kResetPeriod > 0) next = runs + 1 < Graph::kResetPeriod ? runs + 1 : 0;
    detail::store(areas.state, 0, next);
  }

  template <std::size_t... I, typename... Buffers>
  BufferStatus run_between(std::index_sequence<I...> /*ports*/, Buffers&... buffers) noexcept {
    if (!this->has_scratch()) return {Status::kNoScratch, kScratchBytes};
    BufferStatus verdict;
    (detail::check_buffer<PortOf<I>>(buffers, verdict), ...);
    if (verdict.status != Status::kOk) return verdict;
    (move_values<I, true>(std::data(buffers)), ...);
    verdict.status = run();
    (move_values<I, false>(std::data(buffers)), ...);
    return verdict;
  }

  template <std::size_t I, bool BeforeRun, typename Raw>
  KILONET_INLINE void move_values([[maybe_unused]] Raw* values) noexcept {
    if constexpr (BeforeRun && I < kInputCount) {
      detail::copy<PortOf<I>::kBytes>(static_cast<Byte*>(address<PortOf<I>>()),
                                      reinterpret_cast<const Byte*>(values));
    } else if constexpr (!BeforeRun && I >= kInputCount) {
      static_assert(!std::is_const_v<Raw>,
                    "kilonet::Model: an output's buffer is const; give the inputs first");
      detail::copy<PortOf<I>::kBytes>(reinterpret_cast<Byte*>(values),
                                      static_cast<const Byte*>(address<PortOf<I>>()));
    }
  }
};

}  // namespace kilonet
