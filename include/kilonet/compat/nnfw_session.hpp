// A trainer behind the nnfw interface. nnfw_functions.hpp has checked the pointers and the order.
#pragma once

#include <climits>
#include <type_traits>
#include <utility>

#include "kilonet/compat/circle_training.hpp"
#include "kilonet/compat/nnfw_batch.hpp"
#include "kilonet/compat/nnfw_files.hpp"
#include "kilonet/train/target.hpp"

namespace kilonet::detail {

enum class NnfwStage { kCreated, kLoaded, kPrepared };

/// What a call came to.
struct NnfwOutcome {
  NnfwOutcome(NnfwFault fault = nullptr, NNFW_STATUS kind = NNFW_STATUS_ERROR) noexcept
      : reason(fault), status(fault == nullptr ? NNFW_STATUS_NO_ERROR : kind) {}

  NnfwFault reason;
  NNFW_STATUS status;
};

template <typename Trainer>
class NnfwSession : Trainer {
 public:
  explicit NnfwSession(const NnfwModel& model) noexcept : model_(model) {}

  NnfwStage stage() const noexcept { return stage_; }

  NnfwOutcome load(const char* path) noexcept {
    if (!file_.open(path, "rb")) return "the model's file cannot be opened";
    const NnfwFault fault = take_file();
    if (fault == nullptr) stage_ = NnfwStage::kLoaded;
    if (fault != nullptr) file_.close();
    return fault;
  }

  NnfwOutcome set_info(const nnfw_train_info& info) noexcept {
    TrainOptions options;
    options.from_logits = has_logits_;
    if (const NnfwFault fault = take_info(info, options)) return fault;
    const std::uint32_t last = info.num_trainble_ops;
    const NnfwFault fault = settle(options, [&](const NnfwLayer& layer) {
      return last == 0 ? is_compiled_in(layer) : model_.operator_count - layer.index <= last;
    });
    if (fault == nullptr) unmet_ = nullptr;
    return fault;
  }

  NnfwOutcome prepare() noexcept {
    if (unmet_ == nullptr) stage_ = NnfwStage::kPrepared;
    return unmet_;
  }

  NnfwOutcome input_info(std::uint32_t index, nnfw_tensorinfo& info) noexcept {
    if (index >= kInputs) return kWrongIndex;
    info = batch_of(model_.ports[index], batch_size_);
    return {};
  }

  NnfwOutcome expected_info(std::uint32_t index, nnfw_tensorinfo& info) noexcept {
    if (index != 0) return kWrongIndex;
    info = batch_of(expected_sample(), batch_size_);
    return {};
  }

  NnfwOutcome set_input(std::uint32_t index, const void* buffer,
                        const nnfw_tensorinfo* info) noexcept {
    if (index >= kInputs) return kWrongIndex;
    return take_buffer(whole_batch(buffer), info, model_.ports[index], inputs_[index]);
  }

  NnfwOutcome set_expected(std::uint32_t index, const void* buffer,
                           const nnfw_tensorinfo* info) noexcept {
    if (index != 0) return kWrongIndex;
    return take_buffer(whole_batch(buffer), info, expected_sample(), expected_);
  }

  NnfwOutcome set_output(std::uint32_t index, std::uint32_t type, void* buffer,
                         std::size_t length) noexcept {
    if (index != 0) return kWrongIndex;
    if (type != NNFW_TYPE_TENSOR_FLOAT32) return "the output is of floats";
    if (length / kOutputBytes < static_cast<std::size_t>(batch_size_))
      return {"the buffer has no room for a batch", NNFW_STATUS_INSUFFICIENT_OUTPUT_SIZE};
    output_ = static_cast<Byte*>(buffer);
    return {};
  }

  /// A batch that fails teaches nothing.
  NnfwOutcome train(bool updates) noexcept {
    has_loss_ = false;
    for (const NnfwSamples& input : inputs_) {
      if (input.count == 0 || expected_.count == 0)
        return {"set every input and the expected output first", NNFW_STATUS_INVALID_STATE};
      if (input.count != expected_.count) return "the buffers differ in their counts of samples";
    }
    if (!updates && output_ == nullptr)
      return {"validation needs nnfw_train_set_output", NNFW_STATUS_INVALID_STATE};
    loss_ = 0;
    NnfwFault fault = nullptr;
    for (std::int32_t i = 0; fault == nullptr && i < expected_.count; ++i)
      fault = take_sample(static_cast<std::size_t>(i), updates);
    if (fault == nullptr) fault = fault_of(Trainer::update());
    if (fault != nullptr) Trainer::drop_batch();
    if (Trainer::options().reduction == Reduction::kMean)
      loss_ /= static_cast<float>(expected_.count);
    has_loss_ = fault == nullptr;
    return fault;
  }

  NnfwOutcome get_loss(std::uint32_t index, float& loss) const noexcept {
    if (index != 0) return kWrongIndex;
    if (!has_loss_)
      return {"there is no loss until nnfw_train succeeds", NNFW_STATUS_INVALID_STATE};
    loss = loss_;
    return {};
  }

  NnfwOutcome export_circle(const char* path) noexcept {
    return export_model(model_, file_.get(), Trainer::weights().data(), path);
  }

  NnfwOutcome export_checkpoint(const char* path) noexcept {
    return detail::export_checkpoint(Trainer::learnt(), path);
  }

  NnfwOutcome import_checkpoint(const char* path) noexcept {
    const NnfwFault fault = detail::import_checkpoint(model_, file_.get(), Trainer::learnt(), path);
    if (fault == kHalfRead) stage_ = NnfwStage::kCreated;
    return fault;
  }

 private:
  static constexpr std::size_t kInputs = Trainer::kInputCount;
  static constexpr std::size_t kOutputBytes = Trainer::template Output<>::kBytes;
  static constexpr NnfwFault kWrongIndex = "the index is out of range";

  static NnfwFault fault_of(Status status) noexcept {
    return status == Status::kOk ? nullptr : to_string(status);
  }

  static bool is_compiled_in(const NnfwLayer& layer) noexcept {
    return layer.owner != NnfwLayer::kFrozen;
  }

  NnfwFault take_file() noexcept {
    using Finding = CircleTraining::Finding;
    CircleFile circle(file_.get());
    if (!model_.is_in(circle)) {
      return circle.is_sound() ? "the file is not the model that was compiled"
                               : "the file is damaged, or no .circle or .tflite model";
    }
    const CircleTraining training = circle_training(circle);
    if (training.finding == Finding::kDamaged) return "CIRCLE_TRAINING is damaged";
    if (training.finding == Finding::kOutOfRange) return "CIRCLE_TRAINING is out of range";
    Trainer::forget();
    if (!model_.read_weights(circle, Trainer::weights().data()))
      return "a weight in the file is not finite";

    const TrainOptions options =
        training.finding == Finding::kFound ? with_fixed(training.options, model_) : model_.options;
    has_logits_ = options.from_logits;
    unmet_ = settle(options, [&](const NnfwLayer& layer) {
      return training.operators.count == 0 ? is_compiled_in(layer)
                                           : circle.count_in(training.operators, layer.index) > 0;
    });
    for (NnfwSamples& input : inputs_) input = {};
    expected_ = {};
    output_ = nullptr;
    has_loss_ = false;
    return nullptr;
  }

  /// Takes all of the settings, or none.
  template <typename IsChosen>
  NnfwFault settle(TrainOptions options, IsChosen is_chosen) noexcept {
    if (const NnfwFault fault = check_choice(model_, is_chosen)) return fault;
    if (options.optimiser > Trainer::learnt().most)
      return "the optimiser is not compiled in; see --optimizer";
    const int batch_size = options.batch_size;
    for (std::size_t i = 0; i <= kInputs; ++i) {
      if (size_of(model_.ports[i]) > static_cast<std::size_t>(INT32_MAX / 4 / batch_size))
        return "a batch would be over 2 GiB";
    }
    options.batch_size = INT_MAX;  // train() ends each batch.
    if (Trainer::configure(options) != Status::kOk) return "the loss does not suit the output";
    batch_size_ = batch_size;
    for (const NnfwLayer& layer : model_.layers) {
      if (layer.owner == layer.index)
        Trainer::freeze(static_cast<int>(layer.index), !is_chosen(layer));
    }
    return nullptr;
  }

  NnfwSamples whole_batch(const void* buffer) const noexcept {
    return {static_cast<const Byte*>(buffer), batch_size_};
  }

  /// The sparse loss takes a class for each row.
  nnfw_tensorinfo expected_sample() noexcept {
    nnfw_tensorinfo sample = model_.ports[kInputs];
    if (Trainer::options().loss == Loss::kSparseCrossEntropy) sample.dims[sample.rank - 1] = 1;
    return sample;
  }

  NnfwFault take_sample(std::size_t sample, bool updates) noexcept {
    if (!write_inputs(sample, std::make_index_sequence<kInputs>())) return "an input is not finite";
    if (const NnfwFault fault = fault_of(Trainer::run())) return fault;
    if (!updates)
      std::memcpy(output_ + sample * kOutputBytes, Trainer::output().data(), kOutputBytes);
    const std::size_t size = size_of(expected_sample());
    const Span<const float> target(reinterpret_cast<const float*>(expected_.bytes) + sample * size,
                                   size);
    const Score score = updates ? Trainer::learn(target) : Trainer::validate(target);
    loss_ += score.loss;
    return fault_of(score.status);
  }

  template <std::size_t... I>
  bool write_inputs(std::size_t sample, std::index_sequence<I...> /*inputs*/) noexcept {
    return (write_input<I>(sample) && ...);
  }

  template <std::size_t I>
  bool write_input(std::size_t sample) noexcept {
    using In = typename Trainer::template Input<I>;
    constexpr std::size_t kBytes = 4 * std::size_t{In::kSize};
    const Byte* const bytes = inputs_[I].bytes + sample * kBytes;
    if constexpr (std::is_same_v<typename In::Raw, std::int32_t>) {
      std::memcpy(Trainer::template input<I>().data(), bytes, kBytes);
      return true;
    } else {
      const Span<const float> values(reinterpret_cast<const float*>(bytes), In::kSize);
      for (const float value : values) {
        if (!is_usable(value)) return false;
      }
      return Trainer::template set_input<I>(values.data()) == Status::kOk;
    }
  }

  const NnfwModel& model_;
  OpenFile file_;
  NnfwStage stage_ = NnfwStage::kCreated;
  /// Of the file's settings, until others replace them.
  NnfwFault unmet_ = nullptr;
  bool has_logits_ = false;
  bool has_loss_ = false;
  int batch_size_ = 0;
  float loss_ = 0;
  NnfwSamples inputs_[kInputs];
  NnfwSamples expected_;
  Byte* output_ = nullptr;
};

}  // namespace kilonet::detail

// What generated sources name.
namespace kilonet::compat {

using detail::NnfwSession;

}  // namespace kilonet::compat
