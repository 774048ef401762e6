#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kilonet/model/model.hpp"
#include "kilonet/train/activations.hpp"
#include "kilonet/train/checkpoint.hpp"
#include "kilonet/train/losses.hpp"

namespace kilonet {
namespace detail {

/// A head computes in its body's scratch, once the features have left it.
template <typename Body, typename Head>
struct WithRoomFor : Body {
  static constexpr int kScratchBytes = greater(Body::kScratchBytes, Head::kScratchBytes);
};

}  // namespace detail

/// A frozen body, a float head that learns, and their memory. It has room for the optimiser `Most`
/// and those before it. All zero bytes are a valid start, so a static one lives in .bss.
template <typename Body, typename Head, Optimiser Most>
class Trainer : Model<detail::WithRoomFor<Body, Head>> {
  using Graph = detail::WithRoomFor<Body, Head>;
  using Frozen = Model<Graph>;

 public:
  template <std::size_t I = 0>
  using Input = typename Frozen::template Input<I>;
  /// There is one, of floats.
  template <std::size_t I = 0>
  using Output = typename detail::ItemAt<I, typename Head::Outputs>::Type;
  using Frozen::input_conversion;
  using Frozen::input_quantisation;
  using Frozen::kInputCount;
  using Frozen::kModelHash;
  using Frozen::reset;

  static constexpr std::size_t kOutputCount = 1;
  static constexpr int kTensorCount = std::size(Head::kTensors);
  static constexpr int kWeightCount = Head::kWeightCount;
  /// Of a storage for its checkpoints.
  static constexpr std::size_t kStorageBytes =
      2 * detail::slot_bytes(kTensorCount, kWeightCount, Most);

  /// What the frozen body makes of a sample. It is plain bytes, and may be stored anywhere.
  struct Features {
    alignas(4) Byte bytes[Head::kPortBytes];
  };

  template <std::size_t I = 0>
  auto input() noexcept {
    has_run_ = false;
    return Frozen::template input<I>();
  }

  template <std::size_t I = 0, typename Reals>
  Status set_input(const Reals& values) noexcept {
    has_run_ = false;
    return Frozen::template set_input<I>(values);
  }

  Status run() noexcept {
    if (const Status status = Frozen::run(); status != Status::kOk) return status;
    keep_features(std::make_index_sequence<Frozen::kOutputCount>());
    return run_head();
  }

  /// Runs the head alone.
  Status run(const Features& features) noexcept {
    detail::copy<Head::kPortBytes, 4>(features_.bytes, features.bytes);
    return run_head();
  }

  /// Of the last run.
  const Features& features() const noexcept { return features_; }

  /// Of the last run, valid until the next one.
  template <std::size_t I = 0>
  auto output() const noexcept {
    return View<const float, Output<I>::kSize>(
        reinterpret_cast<const float*>(address<typename Output<I>::Place>()));
  }
  template <std::size_t I = 0>
  float output_value(std::size_t index) const noexcept {
    if (index >= std::size_t{Output<I>::kSize}) return __builtin_nanf("");
    return detail::load<float>(address<typename Output<I>::Place>(), static_cast<int>(index));
  }

  /// The loss and the accuracy of the last run. Nothing is learnt.
  Score validate(const Target& target) noexcept {
    if (!has_run_) return {Status::kNoRun};
    const bool takes_over = detail::takes_over(options_.loss, Head::kEnding);
    const detail::LossRow row = {
        takes_over ? address<typename Head::Logits>() : address<typename Output<>::Place>(),
        address<typename Head::Gradient>(), kClasses,
        options_.reduction == Reduction::kMean ? 1.0F / kRows : 1.0F,
        takes_over || options_.from_logits};
    return detail::assess(row, kRows, target, options_.loss);
  }

  /// The same, and adds the run's gradient to the batch. A full batch is followed by update(). Each
  /// call needs a run of its own.
  Score learn(const Target& target) noexcept {
    Score score = validate(target);
    if (score.status != Status::kOk) return score;
    if (!detail::takes_over(options_.loss, Head::kEnding)) pass_ending();
    detail::run_all(typename Head::Backward{}, Head::constants(), memory());
    has_run_ = false;
    if (++counts_.pending >= static_cast<std::uint32_t>(options_.batch_size))
      score.status = update();
    return score;
  }

  /// Ends the batch, however small. If a gradient is not finite, nothing else changes.
  Status update() noexcept {
    has_run_ = has_run_ && counts_.pending == 0;
    return learnt().update(options_, frozen_);
  }

  /// Ends the batch without an update.
  void drop_batch() noexcept { learnt().drop_batch(); }

  /// Ends the batch, and counts an epoch.
  Status end_epoch() noexcept {
    const Status status = update();
    ++counts_.epoch;
    return status;
  }

  /// The updates of the present optimiser, the epochs, and the samples of the batch under way.
  std::uint32_t step() const noexcept { return counts_.step; }
  std::uint32_t epoch() const noexcept { return counts_.epoch; }
  std::uint32_t pending() const noexcept { return counts_.pending; }

  /// At first those that the header was compiled with, and the optimiser `Most`.
  TrainOptions options() noexcept {
    start();
    return options_;
  }

  /// Another optimiser starts afresh at its first update. A refusal changes nothing.
  Status configure(const TrainOptions& options) noexcept {
    start();
    if (!detail::are_valid(options) || options.optimiser > Most ||
        (kClasses == 1 && detail::is_categorical(options.loss)))
      return Status::kWrongOption;
    options_ = options;
    return Status::kOk;
  }

  /// Whether updates leave out a trained layer, by its index in the model file.
  Status freeze(int layer, bool frozen = true) noexcept {
    Status status = Status::kWrongOption;
    for (int i = 0; i < kTensorCount; ++i) {
      if (static_cast<int>(Head::kTensors[i].layer) != layer) continue;
      frozen_[i] = frozen;
      status = Status::kOk;
    }
    return status;
  }

  /// The weights and their summed gradients lie in this order.
  static constexpr Span<const TrainedTensor> tensors() noexcept {
    return {Head::kTensors, kTensorCount};
  }
  auto weights() noexcept { return View<float, kWeightCount>(learnt().values); }
  auto gradients() noexcept { return View<const float, kWeightCount>(learnt().gradients()); }

  /// Returns to the header's weights.
  void forget() noexcept {
    const detail::Learnt all = learnt();
    take_initial_weights();
    all.drop_batch();
    all.start_optimiser(Optimiser::kSgd);
    counts_.epoch = 0;
    has_run_ = false;
  }

  /// A cut at any byte leaves the last checkpoint or this one. Another model's stays, and refuses.
  template <typename Storage>
  Status save(Storage&& storage) noexcept {
    return detail::save_checkpoint(storage, learnt());
  }

  /// Takes the newest checkpoint. A refusal changes nothing; a storage that fails midway leaves the
  /// header's weights.
  template <typename Storage>
  Status load(Storage&& storage) noexcept {
    const detail::FoundCheckpoint found = detail::own_checkpoint(storage, learnt());
    if (found.status != Status::kOk) return found.status;
    has_run_ = false;
    if (detail::read_checkpoint(storage, found, learnt())) return Status::kOk;
    forget();
    return Status::kStorageFailed;
  }

  /// Removes all checkpoints, of any model.
  template <typename Storage>
  static Status erase(Storage&& storage) noexcept {
    return detail::erase_checkpoints(storage);
  }

 protected:
  detail::Learnt learnt() noexcept {
    start();
    return {kModelHash, tensors(), kWeightCount, Most, values_, counts_, Head::kStandIns};
  }

 private:
  static constexpr int kClasses = Output<>::kRank == 0 ? 1 : Output<>::dim(Output<>::kRank - 1);
  static constexpr int kRows = Output<>::kSize / kClasses;

  void start() noexcept {
    if (options_.batch_size != 0) return;
    options_ = Head::kOptions;
    options_.optimiser = Most;
    take_initial_weights();
  }

  void take_initial_weights() noexcept {
    detail::copy<4 * kWeightCount, 4>(memory().state,
                                      Head::Initial::address(Head::constants(), memory()));
  }

  KILONET_DETAIL_INLINE detail::Memory memory() const noexcept {
    return {detail::ScratchPart<Graph>::bytes(),
            reinterpret_cast<Byte*>(const_cast<float*>(values_)),
            const_cast<Byte*>(features_.bytes)};
  }

  template <typename Place>
  KILONET_DETAIL_INLINE Byte* address() const noexcept {
    return Place::address(Head::constants(), memory());
  }

  template <std::size_t... I>
  KILONET_DETAIL_INLINE void keep_features(std::index_sequence<I...> /*outputs*/) noexcept {
    (detail::copy_port<Frozen::template Output<I>::kBytes>(
         address<typename detail::ItemAt<I, typename Head::Inputs>::Type::Place>(),
         Frozen::template output<I>().data()),
     ...);
  }

  Status run_head() noexcept {
    start();
    detail::run_all(typename Head::Steps{}, Head::constants(), memory());
    has_run_ = true;
    return Status::kOk;
  }

  void pass_ending() noexcept {
    [[maybe_unused]] const Byte* const y = address<typename Output<>::Place>();
    [[maybe_unused]] Byte* const gradient = address<typename Head::Gradient>();
    if constexpr (Head::kEnding == train::Ending::kSoftmax) {
      train::through_softmax<kRows, kClasses>(y, gradient);
    } else if constexpr (Head::kEnding == train::Ending::kLogistic) {
      detail::multiply_by_slopes<function::Logistic, function::AtOutput>(y, gradient,
                                                                         Output<>::kSize, {});
    }
  }

  float values_[static_cast<unsigned>((2 + static_cast<int>(Most)) * kWeightCount)] = {};
  Features features_ = {};
  detail::TrainCounts counts_ = {};
  /// All zero until start().
  TrainOptions options_ = {{}, {}, false, {}, 0, 0, 0, 0, 0, 0};
  bool frozen_[static_cast<unsigned>(kTensorCount)] = {};
  bool has_run_ = false;
};

}  // namespace kilonet
