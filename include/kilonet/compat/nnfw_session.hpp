// A trainer behind the nnfw interface. nnfw_functions.hpp has checked the pointers and the order.
#pragma once

#include <climits>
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
    TrainOptions options = loaded_;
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
    return take_buffer(whole_batch(buffer), info, model_.ports[index], buffers_.inputs[index]);
  }

  NnfwOutcome set_expected(std::uint32_t index, const void* buffer,
                           const nnfw_tensorinfo* info) noexcept {
    if (index != 0) return kWrongIndex;
    const NnfwFault fault =
        take_buffer(whole_batch(buffer), info, expected_sample(), buffers_.expected);
    if (fault == nullptr) loss_state_ = LossState::kDue;
    return fault;
  }

  NnfwOutcome set_output(std::uint32_t index, std::uint32_t type, void* buffer,
                         std::size_t length) noexcept {
    if (index != 0) return kWrongIndex;
    if (type != NNFW_TYPE_TENSOR_FLOAT32) return "the output is of floats";
    // Applications of onert-micro also give the count of one sample's floats.
    if (length < kOutputBytes && length != kOutputBytes / sizeof(float))
      return {"the buffer has no room for one output", NNFW_STATUS_INSUFFICIENT_OUTPUT_SIZE};
    buffers_.output = static_cast<Byte*>(buffer);
    buffers_.output_room = length / kOutputBytes;
    return {};
  }

  NnfwOutcome train(bool updates) noexcept {
    ++turn_;
    loss_state_ = LossState::kAbsent;
    if (!buffers_.has_inputs()) return {"set every input first", NNFW_STATUS_INVALID_STATE};
    return updates ? learn() : infer();
  }

  NnfwOutcome get_loss(std::uint32_t index, float& loss) noexcept {
    if (index != 0) return kWrongIndex;
    if (loss_state_ == LossState::kDue && buffers_.is_labelled()) {
      if (const NnfwFault fault = run_batch(Pass::kLossOnly, buffers_.expected.count)) return fault;
    }
    if (loss_state_ != LossState::kKnown) {
      return {"a loss needs inputs and their expected output, and no failed nnfw_train since",
              NNFW_STATUS_INVALID_STATE};
    }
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
  /// A loss that is due is computed from the buffers when the application asks for it.
  enum class LossState { kAbsent, kDue, kKnown };
  enum class Pass { kLearn, kValidate, kLossOnly };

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

    loaded_ =
        training.finding == Finding::kFound ? with_fixed(training.options, model_) : model_.options;
    unmet_ = settle(loaded_, [&](const NnfwLayer& layer) {
      return training.operators.count == 0 ? is_compiled_in(layer)
                                           : circle.count_in(training.operators, layer.index) > 0;
    });
    buffers_ = {};
    loss_state_ = LossState::kAbsent;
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
    return {static_cast<const Byte*>(buffer), batch_size_, turn_};
  }

  /// The sparse loss takes a class for each row.
  nnfw_tensorinfo expected_sample() noexcept {
    nnfw_tensorinfo sample = model_.ports[kInputs];
    if (Trainer::options().loss == Loss::kSparseCrossEntropy) sample.dims[sample.rank - 1] = 1;
    return sample;
  }

  NnfwOutcome learn() noexcept {
    if (buffers_.expected.count == 0)
      return {"set the expected output first", NNFW_STATUS_INVALID_STATE};
    const std::int32_t count = buffers_.count_to_learn(batch_size_);
    return count == 0 ? "the buffers differ in their counts of samples"
                      : run_batch(Pass::kLearn, count);
  }

  /// One sample, as in onert-micro, unless every buffer is known to hold the batch.
  NnfwOutcome infer() noexcept {
    if (buffers_.output == nullptr)
      return {"call nnfw_train_set_output first", NNFW_STATUS_INVALID_STATE};
    const std::int32_t count = buffers_.expected.count;
    if (buffers_.is_labelled() && buffers_.output_room >= static_cast<std::size_t>(count))
      return run_batch(Pass::kValidate, count);
    const NnfwFault fault = run_sample(0, true);
    if (fault == nullptr) loss_state_ = LossState::kDue;
    return fault;
  }

  /// A batch that fails teaches nothing.
  NnfwFault run_batch(Pass pass, std::int32_t count) noexcept {
    loss_ = 0;
    NnfwFault fault = nullptr;
    for (std::size_t i = 0; fault == nullptr && i < static_cast<std::size_t>(count); ++i) {
      fault = run_sample(i, pass == Pass::kValidate);
      if (fault == nullptr) fault = score_sample(i, pass == Pass::kLearn);
    }
    if (fault == nullptr) fault = fault_of(Trainer::update());
    if (fault != nullptr) Trainer::drop_batch();
    if (Trainer::options().reduction == Reduction::kMean) loss_ /= static_cast<float>(count);
    loss_state_ = fault == nullptr ? LossState::kKnown : LossState::kAbsent;
    return fault;
  }

  NnfwFault run_sample(std::size_t sample, bool writes_output) noexcept {
    if (!write_inputs<Trainer>(*this, buffers_.inputs, sample, std::make_index_sequence<kInputs>()))
      return "an input is not finite";
    if (const NnfwFault fault = fault_of(Trainer::run())) return fault;
    if (writes_output)
      std::memcpy(buffers_.output + sample * kOutputBytes, Trainer::output().data(), kOutputBytes);
    return nullptr;
  }

  NnfwFault score_sample(std::size_t sample, bool learns) noexcept {
    const std::size_t size = size_of(expected_sample());
    const Span<const float> target(
        reinterpret_cast<const float*>(buffers_.expected.bytes) + sample * size, size);
    const Score score = learns ? Trainer::learn(target) : Trainer::validate(target);
    loss_ += score.loss;
    return fault_of(score.status);
  }

  const NnfwModel& model_;
  OpenFile file_;
  NnfwStage stage_ = NnfwStage::kCreated;
  /// The file's settings.
  TrainOptions loaded_;
  /// Why they cannot be met, until others replace them.
  NnfwFault unmet_ = nullptr;
  int batch_size_ = 0;
  LossState loss_state_ = LossState::kAbsent;
  float loss_ = 0;
  /// The calls of nnfw_train so far.
  std::uint64_t turn_ = 0;
  NnfwBuffers<kInputs> buffers_;
};

}  // namespace kilonet::detail

// What generated sources name.
namespace kilonet::compat {

using detail::NnfwSession;

}  // namespace kilonet::compat
