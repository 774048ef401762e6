#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/pipeline/lane.hpp"

namespace kilonet {
namespace detail {

/// Whether an argument is a temporary container. A view gives the same pointer when it is const.
template <typename Buffer>
inline constexpr bool kOwnsBriefly =
    !std::is_same_v<decltype(std::data(std::declval<Buffer&>())),
                    decltype(std::data(std::declval<const Buffer&>()))>;

}  // namespace detail

/// What wait() came to. It is true if a frame's outputs have arrived.
struct [[nodiscard]] Outcome {
  Status status;

  constexpr explicit operator bool() const noexcept { return status == Status::kOk; }
};

/// The interface of an ExecutionObject and of a Pipeline. Each has one frame under way at a time.
/// All that share a core are used from one thread, and none may end while its frame is under way.
class FrameRunner {
 public:
  FrameRunner(const FrameRunner&) = delete;
  FrameRunner& operator=(const FrameRunner&) = delete;

  /// A stage is an execution object. 0 before connect() or join().
  int stage_count() const noexcept { return count_; }
  Core core(int stage = 0) const noexcept { return has(stage) ? lane(stage).core() : Core::kNone; }
  /// The groups of the model that a stage runs.
  Range groups(int stage = 0) const noexcept { return has(stage) ? type(stage).groups : Range{}; }

  /// Of all inputs or all outputs, which lie one after another with no gaps.
  std::size_t input_bytes() const noexcept { return has(0) ? type(0).input_bytes : 0; }
  std::size_t output_bytes() const noexcept { return has(0) ? type(count_ - 1).output_bytes : 0; }

  /// Takes arrays, containers or Spans of raw values or of Bytes. From start() until wait() returns
  /// the frame, the cores use them.
  template <typename Inputs, typename Outputs>
  BufferStatus set_buffers(Inputs&& inputs, Outputs&& outputs) noexcept {
    static_assert(!detail::kOwnsBriefly<Inputs> && !detail::kOwnsBriefly<Outputs>,
                  "kilonet::FrameRunner: a temporary ends before the frame; name the buffer");
    if (count_ == 0) return {Status::kNotConnected};
    if (is_under_way_) return {Status::kBusy};
    inputs_ = outputs_ = nullptr;
    if (!holds(inputs, type(0).input_code) || !holds(outputs, type(count_ - 1).output_code))
      return {Status::kWrongType};
    if (bytes_in(inputs) < input_bytes()) return {Status::kTooSmall, input_bytes()};
    if (bytes_in(outputs) < output_bytes()) return {Status::kTooSmall, output_bytes()};
    inputs_ = static_cast<const Byte*>(static_cast<const void*>(std::data(inputs)));
    outputs_ = static_cast<Byte*>(static_cast<void*>(std::data(outputs)));
    return {};
  }

  /// A tag for the next frame that is started.
  void set_frame_index(std::uint32_t index) noexcept { next_index_ = index; }
  /// Of the frame that was started last.
  std::uint32_t frame_index() const noexcept { return index_; }

  /// Each stage returns to its initial state before it runs the next frame that is started here.
  void reset() noexcept { resets_ = true; }

  /// Returns at once. The stages then advance without the caller.
  [[nodiscard]] Status start() noexcept {
    if (count_ == 0) return Status::kNotConnected;
    if (is_under_way_) return Status::kBusy;
    if (outputs_ == nullptr) return Status::kNoBuffers;
    for (int i = 0; i < count_; ++i) {
      if (const Status status = lane(i).readiness(); status != Status::kOk) return status;
    }
    job_.status = Status::kOk;
    job_.resets = resets_ || is_partly_fresh();
    for (int i = 0; i < count_; ++i)
      job_.stages[i] = {i == 0 ? inputs_ : link_, i + 1 == count_ ? outputs_ : link_, {}};
    job_.turn.set(0);
    // The frame takes its place in every queue now, so all stages see frames in one order.
    for (int i = count_; i-- > 0;) {
      lane(i).post({&job_, static_cast<std::uint32_t>(i)});
      stages_[i].posted = lane(i).posted();
      stages_[i].connections = lane(i).connections();
    }
    index_ = next_index_;
    is_under_way_ = true;
    resets_ = has_frame_ = false;
    ring();
    return Status::kOk;
  }

  /// Whether wait() would return at once.
  bool is_done() const noexcept { return !is_under_way_ || turn() == count_; }

  /// Waits for the frame, for at most `limit` ticks of the first stage's clock. Work that this core
  /// does meanwhile does not count. After kNoAnswer the frame is still under way.
  Outcome wait(std::uint64_t limit) noexcept {
    if (!is_under_way_) return {Status::kNotStarted};
    return {passes(count_, lane(0), limit) ? finish() : Status::kNoAnswer};
  }

  /// The same, with the limit that each stage was connected with.
  Outcome wait() noexcept {
    if (!is_under_way_) return {Status::kNotStarted};
    for (int i = 0; i < count_; ++i) {
      // A stage on this core can only be held up by the others.
      const detail::Lane* timer = &lane(i);
      for (int other = 0; other < count_ && timer->route().help != nullptr; ++other)
        timer = &lane(other);
      if (!passes(i + 1, *timer, timer->route().limit)) return {Status::kNoAnswer};
    }
    return {finish()};
  }

  // The rest tell of the frame that wait() returned, until the next start().

  /// False in the runs that a streamed model skips. The buffer then has the output before.
  bool output_ready() const noexcept { return has_frame_ && job_.gave_output; }

  TimeSpan time_span(int stage = 0) const noexcept {
    return has_frame_ && has(stage) ? job_.stages[stage].time : TimeSpan{};
  }

  /// The time that the stages worked, without that in queues, if their clocks have one rate.
  std::uint64_t ticks() const noexcept {
    std::uint64_t sum = 0;
    for (int i = 0; i < count_; ++i) sum += time_span(i).ticks;
    return sum;
  }

  /// Of all stages, in order.
  int layer_count() const noexcept {
    int layers = 0;
    for (int i = 0; i < count_; ++i) layers += type(i).layer_count;
    return layers;
  }

  /// False unless the stage's model keeps the layer, and has been given no later frame.
  LayerOutput layer_output(int layer) const noexcept {
    int first = 0;
    for (int i = 0; i < count_ && has_frame_; first += type(i++).layer_count) {
      if (layer >= first + type(i).layer_count) continue;
      if (stages_[i].posted != lane(i).posted() || lane(i).core() == Core::kNone) break;
      const LayerOutput own =
          type(i).layer_output(lane(i).route().mailbox->worker.model, layer - first);
      return {layer, own.info, own.stored};
    }
    return {layer, detail::kNoLayer, nullptr};
  }

 protected:
  constexpr FrameRunner() noexcept = default;
  ~FrameRunner() = default;

  bool is_under_way() const noexcept { return is_under_way_; }

  /// `link` holds what passes between any two stages.
  void use(Span<const detail::Lane* const> lanes, Byte* link) noexcept {
    count_ = 0;
    for (const detail::Lane* lane : lanes) stages_[count_++].lane = lane;
    link_ = link;
  }

 private:
  template <std::size_t Stamps>
  friend class Timeline;

  struct Stage {
    const detail::Lane* lane;
    /// The lane's counts, as the latest frame left them.
    std::uint32_t posted;
    std::uint32_t connections;
  };

  template <typename Buffer>
  static std::size_t bytes_in(Buffer& buffer) noexcept {
    const void* const values = std::data(buffer);
    return values == nullptr ? 0 : std::size(buffer) * sizeof *std::data(buffer);
  }

  template <typename Buffer>
  static bool holds(Buffer& buffer, int code) noexcept {
    using Value = std::decay_t<decltype(*std::data(buffer))>;
    return std::is_same_v<Value, Byte> || detail::kTypeCode<Value> == code;
  }

  bool has(int stage) const noexcept { return stage >= 0 && stage < count_; }
  const detail::Lane& lane(int stage) const noexcept { return *stages_[stage].lane; }
  const detail::LaneType& type(int stage) const noexcept { return *lane(stage).type(); }

  /// Takes the frame past a stage that has dropped it, so that no later one waits for it.
  int turn() const noexcept {
    auto stage = static_cast<int>(job_.turn.get());
    while (stage < count_ && stages_[stage].connections != lane(stage).connections()) {
      job_.status = Status::kDropped;
      job_.turn.set(static_cast<std::uint32_t>(++stage));
      ring();
    }
    return stage;
  }

  /// Whether connect() has reset the state of some stages, but not of all.
  bool is_partly_fresh() const noexcept {
    for (int i = 1; i < count_; ++i) {
      if (lane(i).is_fresh() != lane(0).is_fresh()) return true;
    }
    return false;
  }

  /// Whether the frame has passed so many stages within the limit.
  bool passes(int stages, const detail::Lane& timer, std::uint64_t limit) const noexcept {
    if (!is_done()) ring();  // This core may have run a stage for another pipeline's wait().
    return detail::wait_until(
        *timer.type(), limit, [&] { return turn() >= stages; }, [this] { return help(); },
        [this] { type(detail::lesser(turn(), count_ - 1)).idle(); });
  }

  Status finish() noexcept {
    is_under_way_ = false;
    has_frame_ = job_.status == Status::kOk;
    resets_ = resets_ || !has_frame_;  // Some stages have seen the frame, and others have not.
    return job_.status;
  }

  void ring() const noexcept {
    for (int i = 0; i < count_; ++i) type(i).ring();
  }

  /// A stage on this core has no bell of its own to tell the next one.
  bool help() const noexcept {
    for (int i = 0; i < count_; ++i) {
      if (!lane(i).help()) continue;
      ring();
      return true;
    }
    return false;
  }

  mutable detail::Job job_ = {};
  Stage stages_[detail::kMostStages] = {};
  int count_ = 0;
  const Byte* inputs_ = nullptr;
  Byte* outputs_ = nullptr;
  Byte* link_ = nullptr;
  std::uint32_t next_index_ = 0;
  std::uint32_t index_ = 0;
  bool resets_ = false;
  bool is_under_way_ = false;
  bool has_frame_ = false;
};

/// One model on one core. An Executor makes them.
class ExecutionObject : public FrameRunner {
  template <typename Model, typename Cores, typename Budget>
  friend class Executor;
  template <typename Model>
  friend class Pipeline;

  Status connect(const detail::LaneType& lane_type, detail::Route route) noexcept {
    const detail::Lane* const lanes[] = {&lane_};
    use({lanes, 1}, nullptr);
    return lane_.connect(lane_type, route);
  }

  detail::Lane lane_;
};

}  // namespace kilonet
