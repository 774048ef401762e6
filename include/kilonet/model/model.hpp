#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/model/accelerator.hpp"
#include "kilonet/model/buffers.hpp"
#include "kilonet/model/graph.hpp"
#include "kilonet/model/ports.hpp"
#include "kilonet/model/real_values.hpp"
#include "kilonet/model/scratch.hpp"
#include "kilonet/model/stepwise.hpp"
#include "kilonet/model/weights.hpp"

namespace kilonet {

/// A copy of a model's state. It is plain bytes, and may be stored anywhere.
template <std::size_t Bytes>
struct SavedState {
  std::uint64_t model;
  Byte bytes[Bytes];
};

/// A model and its memory. All zero bytes are a valid start, so a static one lives in .bss.
/// One object serves one caller at a time; two objects run independently.
template <typename Graph, typename... Policies>
class Model : public detail::ScratchPart<Graph, Policies...>,
              public detail::Weights<Graph>,
              detail::Storage<detail::Area::kState, Graph::kStateBytes>,
              detail::Storage<detail::Area::kPorts, detail::PortsOf<Graph, Policies...>::kBytes>,
              public detail::PartFor<detail::Role::kProfiler, Graph, Policies...>,
              public detail::PartFor<detail::Role::kTaps, Graph, Policies...>,
              public detail::PartFor<detail::Role::kStepwise, Graph, Policies...>,
              public detail::PartFor<detail::Role::kKeeper, Graph, Policies...>,
              public detail::Dispatcher<Graph, Policies...> {
  using Role = detail::Role;
  using Dispatcher = detail::Dispatcher<Graph, Policies...>;
  using Ports = detail::PortsOf<Graph, Policies...>;
  template <Role Which>
  static constexpr bool kHas = detail::kPoliciesIn<Which, Policies...> > 0;
  static_assert(detail::kPoliciesIn<Role::kUnknown, Policies...> == 0,
                "kilonet::Model: unknown policy; name SharedScratch, BorrowedScratch, Profiler, "
                "Taps, KeepLayers, KeepAllLayers, Stepwise, Context, Accelerator or PagedWeights");
  static_assert(((detail::kPoliciesIn<detail::kRoleOf<Policies>, Policies...> == 1) && ...),
                "kilonet::Model: two policies do the same job; name one of them");

  static constexpr detail::ByArea<int> kSizes = {Graph::kScratchBytes, Graph::kStateBytes,
                                                 Graph::kPortBytes};
  static_assert(detail::all_fit(typename Graph::Steps{}, kSizes) &&
                    detail::all_fit(typename Graph::Starts{}, kSizes),
                "kilonet::Model: a step's operands overlap or leave the scratch; generate the "
                "header again");

 public:
  /// Each has Raw, kName, kShape, kSize, and if they are constant kScale and kZeroPoint.
  template <std::size_t I = 0>
  using Input = typename detail::ItemAt<I, typename Graph::Inputs>::Type;
  template <std::size_t I = 0>
  using Output = typename detail::ItemAt<I, typename Graph::Outputs>::Type;

  static constexpr std::size_t kInputCount = Graph::Inputs::kSize;
  static constexpr std::size_t kOutputCount = Graph::Outputs::kSize;
  static constexpr std::size_t kScratchBytes = Graph::kScratchBytes;
  static constexpr std::size_t kStateBytes = Graph::kStateBytes;
  /// The runs after which it starts afresh by itself, or 0 for never.
  static constexpr std::uint32_t kResetPeriod = Graph::kResetPeriod;
  static constexpr std::size_t kPortBytes = Ports::kBytes;
  static constexpr std::size_t kWeightBytes =
      sizeof(Graph::constants()) + Dispatcher::offered_bytes(typename Graph::Steps{});
  static constexpr std::uint64_t kModelHash = Graph::kModelHash;
  static constexpr std::uint64_t kStructureHash = Graph::kStructureHash;
  static constexpr bool kUpdatable = Graph::kUpdatable;
  /// The same for all types of one header, and for no other's.
  static constexpr std::uint64_t kIdentity = Graph::kIdentity;
  /// Which groups of the header's model it runs.
  static constexpr Range kGroups = {Graph::kGroup, Graph::kGroup + 1};

  /// A layer here is a step: it may do the work of several source layers, or a part of one's.
  static constexpr int kLayerCount = Graph::Steps::kSize;

  /// All zero if there is no such layer.
  static constexpr const LayerInfo& layer(int index) noexcept {
    return detail::LayerTable<Graph>::kLayers[index >= 0 && index < kLayerCount ? index
                                                                                : kLayerCount];
  }

  /// The first layer that has this source layer's name and gives an output of the source, or -1.
  static constexpr int find_layer(const char* name) noexcept {
    for (int index = 0; index < kLayerCount; ++index) {
      if (layer(index).in_source && detail::is_named(layer(index).name, name)) return index;
    }
    return -1;
  }

  using State = SavedState<detail::greater<std::size_t>(kStateBytes, kScratchAlignment)>;

  /// A port's kScale and kZeroPoint, or after load() those of the loaded weights.
  template <std::size_t I = 0>
  KILONET_DETAIL_INLINE Quantisation input_quantisation() const noexcept {
    return one_scale<Input<I>>(I);
  }
  template <std::size_t I = 0>
  KILONET_DETAIL_INLINE Quantisation output_quantisation() const noexcept {
    return one_scale<Output<I>>(kInputCount + I);
  }

  /// Of one element, also where a port's values have scales of their own.
  template <std::size_t I = 0>
  KILONET_DETAIL_INLINE Conversion input_conversion(std::size_t index) const noexcept {
    return detail::conversion_at<Input<I>>(this->template scales<Input<I>>(I), index);
  }
  template <std::size_t I = 0>
  KILONET_DETAIL_INLINE Conversion output_conversion(std::size_t index) const noexcept {
    return detail::conversion_at<Output<I>>(this->template scales<Output<I>>(kInputCount + I),
                                            index);
  }

  /// Where to write an input. It stays, unless the header was compiled with --keep-io=false.
  template <std::size_t I = 0>
  auto input() noexcept {
    using Raw = typename Input<I>::Raw;
    return View<Raw, Input<I>::kSize>(static_cast<Raw*>(address<Input<I>>()));
  }

  /// Writes an input from Input<I>::kSize real values. They saturate, and NaN becomes 0.
  template <std::size_t I = 0, typename Reals>
  KILONET_DETAIL_INLINE Status set_input(const Reals& values) noexcept {
    return write_reals<I>(detail::at_least<Input<I>::kSize, const float>(values));
  }

  /// Computes the outputs. Under --keep-io=false it may overwrite the inputs. If a kernel of the
  /// application's fails, the run ends there, and the state is initial again.
  Status run() noexcept {
    if (!this->has_scratch()) return Status::kNoScratch;
    if (this->lacks_context()) return Status::kNoContext;
    const auto use = this->hold_scratch();
    if (use.is_refused()) return Status::kScratchInUse;
    const detail::Memory areas = memory();
    abandon_run();
    begin_run(areas);
    if constexpr (kHas<Role::kProfiler>) this->start_clock();
    if constexpr (kHas<Role::kProfiler> || kHas<Role::kTaps> || kHas<Role::kKeeper> ||
                  Dispatcher::kCanFail) {
      const Status status = run_watched(typename Graph::Steps{});
      if (Dispatcher::kCanFail && status != Status::kOk) return give_up(status);
    } else {
      detail::run_all(typename Graph::Steps{}, this->constants(), areas);
    }
    Ports::keep_outputs(areas);
    if constexpr (kHas<Role::kProfiler>) this->end_frame();
    return Status::kOk;
  }

  /// Runs one layer. Until a run is done, set_input(), run(), reset() and restore_state() abandon
  /// it, and the state that it had half written is initial again.
  template <bool Allowed = kHas<Role::kStepwise>>
  Progress run_next() noexcept {
    static_assert(Allowed, "kilonet::Model: run_next() needs a policy; add kilonet::Stepwise");
    if (!this->has_scratch()) return {Status::kNoScratch, true};
    if (this->lacks_context()) return {Status::kNoContext, true};
    const auto use = this->hold_scratch();
    if (use.is_refused()) return {Status::kScratchInUse, true};
    if (use.follows_another() && this->next_layer_ != 0)
      return {give_up(Status::kScratchInUse), true};
    const detail::Memory areas = memory();
    if (this->next_layer_ == 0) {
      begin_run(areas);
      if constexpr (kStateBytes > 0) {
        this->runs_ = detail::load<std::uint32_t>(areas.state);
        detail::store<std::uint32_t>(areas.state, 0, 0);
      }
    }
    if constexpr (kHas<Role::kProfiler>) this->start_clock();
    if constexpr (kLayerCount > 0) {
      const Status status = run_one(typename Graph::Steps{}, this->next_layer_++);
      if (Dispatcher::kCanFail && status != Status::kOk) return {give_up(status), true};
    }
    if (this->next_layer_ < kLayerCount) return {Status::kOk, false};
    this->next_layer_ = 0;
    if constexpr (kStateBytes > 0) detail::store(areas.state, 0, this->runs_);
    Ports::keep_outputs(areas);
    if constexpr (kHas<Role::kProfiler>) this->end_frame();
    return {Status::kOk, true};
  }

  /// Runs from and to the caller's raw values: a buffer for each input, then one for each output.
  /// It only reads the inputs, and does nothing if a buffer is too small.
  template <typename... Buffers>
  BufferStatus run(Buffers&&... buffers) noexcept {
    if (!this->has_scratch()) return {Status::kNoScratch, kScratchBytes};
    return detail::run_between(*this, std::index_sequence_for<Buffers...>(), buffers...);
  }

  /// An output of the last run(), valid until the next; under --keep-io=false, until an input is
  /// next written.
  template <std::size_t I = 0>
  auto output() const noexcept {
    using Raw = const typename Output<I>::Raw;
    return View<Raw, Output<I>::kSize>(
        static_cast<Raw*>(address<typename Ports::template Output<I>>()));
  }

  /// Whether the last run() gave a new output. If not, which happens only in a streamed model, the
  /// output before it still stands.
  template <std::size_t I = 0>
  bool output_ready() const noexcept {
    if constexpr (kHas<Role::kStepwise>) {
      if (this->next_layer_ != 0) return false;
    }
    if constexpr (kHasClock) return Output<I>::Cadence::include(detail::clock_of(memory()));
    return true;
  }

  /// One element of an output, as a real value. NaN if there is none.
  template <std::size_t I = 0>
  float output_value(std::size_t index) const noexcept {
    using Out = Output<I>;
    if (index >= std::size_t{Out::kSize}) return __builtin_nanf("");
    const auto raw = detail::load<typename Out::Raw>(address<typename Ports::template Output<I>>(),
                                                     static_cast<int>(index));
    return detail::real_value<Out>(raw, this->template scales<Out>(kInputCount + I), index);
  }

  /// Returns to the initial state. With kStateBytes 0, nothing carries from one run to the next.
  void reset() noexcept {
    abandon_run();
    if constexpr (kStateBytes > 0) detail::store<std::uint32_t>(memory().state, 0, 0);
    if constexpr (kHasClock) detail::set_clock(memory(), 0);
  }

  void save_state(State& saved) const noexcept {
    saved.model = state_hash();
    detail::copy<Graph::kStateBytes>(saved.bytes, memory().state);
  }

  /// Changes nothing if the state is that of another model.
  Status restore_state(const State& saved) noexcept {
    if (saved.model != state_hash()) return Status::kOtherModel;
    abandon_run();
    detail::copy<Graph::kStateBytes>(memory().state, saved.bytes);
    return Status::kOk;
  }

  /// Takes its weights from a file of `kilonet pack`, which stays in use where it lies, and resets
  /// the state. A file that is refused changes nothing.
  template <bool Allowed = Graph::kUpdatable>
  Status load(const void* file, std::size_t size) noexcept {
    static_assert(
        Allowed,
        "kilonet::Model: load() needs a header that takes weights; compile it with --updatable");
    const Status status = detail::check_weight_file(file, size, kStructureHash, kWeightBytes);
    if constexpr (Allowed) {
      if (status == Status::kOk) {
        this->use_file(file);
        reset();
      }
    }
    return status;
  }

  /// Returns to the header's own weights, and resets the state.
  void unload() noexcept {
    if constexpr (Graph::kUpdatable) this->use_file(nullptr);
    reset();
  }

 private:
  static constexpr bool kHasClock = Graph::kLastRun > 0;

  template <typename Port>
  KILONET_DETAIL_INLINE Quantisation one_scale([[maybe_unused]] std::size_t index) const noexcept {
    if constexpr (kHasOwnScales<Port>) {
      return detail::no_single_scale<Quantisation, Port>();
    } else {
      return this->template scales<Port>(index);
    }
  }

  template <std::size_t I>
  Status write_reals(const float* values) noexcept {
    using In = Input<I>;
    if (In::Place::kArea == detail::Area::kScratch && !this->has_scratch()) {
      return Status::kNoScratch;
    }
    abandon_run();
    detail::write_input<In>(values, address<In>(), this->template scales<In>(I));
    return Status::kOk;
  }

  /// A state means nothing to other weights.
  KILONET_DETAIL_INLINE std::uint64_t state_hash() const noexcept {
    return Graph::kStateHash ^ kModelHash ^ this->model_hash();
  }

  KILONET_DETAIL_INLINE detail::Memory memory() const noexcept {
    return {detail::ScratchPart<Graph, Policies...>::bytes(),
            detail::Storage<detail::Area::kState, kStateBytes>::bytes(),
            detail::Storage<detail::Area::kPorts, kPortBytes>::bytes()};
  }

  /// Null if the port lies in scratch that the model has not been given.
  template <typename Port>
  KILONET_DETAIL_INLINE void* address() const noexcept {
    if (Port::Place::kArea == detail::Area::kScratch && !this->has_scratch()) return nullptr;
    return Port::Place::address(this->constants(), memory());
  }

  KILONET_DETAIL_INLINE void abandon_run() noexcept {
    if constexpr (kHas<Role::kStepwise>) {
      if (kHasClock && this->next_layer_ != 0) detail::set_clock(memory(), 0);
      this->next_layer_ = 0;
    }
  }

  KILONET_DETAIL_INLINE void begin_run([[maybe_unused]] const detail::Memory& areas) noexcept {
    if constexpr (kStateBytes > 0) count_run(areas);
    if constexpr (kHas<Role::kProfiler>) this->begin_frame();
  }

  /// Taps come after the second reading of the clock, so their time does not count. A step that
  /// skipped the run shows them zeros, not what else lay in its scratch.
  template <typename Step>
  KILONET_DETAIL_INLINE static Status run_step(Model& model, [[maybe_unused]] int index) noexcept {
    const auto& values = model.constants();
    const detail::Memory areas = model.memory();
    [[maybe_unused]] const void* const result = Step::OutputPlace::address(values, areas);
    [[maybe_unused]] std::uint32_t since = 0;
    if constexpr (kHas<Role::kProfiler>) since = model.start_timing();
    const Status status = model.template dispatch<Step>(values, areas);
    if (status != Status::kOk) return status;
    if constexpr (kHas<Role::kProfiler>) model.stop_timing(index, since, result);
    if constexpr ((kHas<Role::kKeeper> || kHas<Role::kTaps>)&&Step::OutputPlace::kArea ==
                  detail::Area::kScratch) {
      if (!Step::is_due(areas))
        detail::fill<Byte>(areas.scratch + Step::OutputPlace::kOffset, Step::Output::kBytes, 0);
    }
    if constexpr (kHas<Role::kKeeper>) model.keep(index, result);
    if constexpr (kHas<Role::kTaps>) model.tap(index, result);
    return status;
  }

  template <typename... Steps>
  KILONET_DETAIL_INLINE Status run_watched(List<Steps...> /*steps*/) noexcept {
    [[maybe_unused]] int index = 0;
    Status status = Status::kOk;
    [[maybe_unused]] const char in_order[] = {
        '\0', (status = status == Status::kOk ? run_step<Steps>(*this, index++) : status, '\0')...};
    return status;
  }

  template <typename... Steps>
  Status run_one(List<Steps...> /*steps*/, int index) noexcept {
    static constexpr Status (*kSteps[])(Model&, int) noexcept = {&run_step<Steps>...};
    return kSteps[index](*this, index);
  }

  KILONET_DETAIL_INLINE Status give_up(Status cause) noexcept {
    reset();
    return cause;
  }

  KILONET_DETAIL_INLINE void count_run(const detail::Memory& areas) const noexcept {
    const auto runs = detail::load<std::uint32_t>(areas.state);
    if (runs == 0) detail::run_all(typename Graph::Starts{}, this->constants(), areas);
    if constexpr (kHasClock) {
      const std::uint32_t last = runs == 0 ? 0 : detail::clock_of(areas);
      detail::set_clock(areas, last + 1 - (last == Graph::kLastRun ? Graph::kRunsPerCycle : 0));
    }
    std::uint32_t next = 1;
    if constexpr (Graph::kResetPeriod > 0) next = runs + 1 < Graph::kResetPeriod ? runs + 1 : 0;
    detail::store(areas.state, 0, next);
  }
};

namespace detail {

/// Of scratch that a model uses, but does not hold.
template <typename Model>
inline constexpr std::size_t kOutsideBytes = 0;
template <typename Graph, typename... Policies>
inline constexpr std::size_t kOutsideBytes<Model<Graph, Policies...>> =
    kPoliciesIn<Role::kScratch, Policies...> > 0 ? Graph::kScratchBytes : 0;

}  // namespace detail
}  // namespace kilonet
