// The metadata CIRCLE_TRAINING, whose schema is circle_traininfo.fbs of Samsung's ONE.
#pragma once

#include "kilonet/compat/circle_file.hpp"
#include "kilonet/train/options.hpp"

namespace kilonet::detail {

struct CircleTraining {
  /// The rest counts only with kFound.
  enum class Finding { kAbsent, kFound, kDamaged, kOutOfRange } finding = Finding::kAbsent;
  TrainOptions options = {};
  /// 0 if it does not say.
  std::int32_t epochs = 0;
  /// Of 32-bit indices, in any order.
  FlatFile::Vector operators = {};
};

inline CircleTraining read_model_training(FlatFile& file, std::uint32_t operator_count) noexcept {
  enum Slot { kOptimiser = 1, kItsType, kItsOptions, kLoss, kLossType, kLossOptions, kEpochs };
  enum LaterSlot { kBatchSize = 8, kReduction, kOperators };
  constexpr Loss kLosses[] = {Loss::kSparseCrossEntropy, Loss::kCategoricalCrossEntropy,
                              Loss::kMeanSquaredError};
  file.require(file.is_identified_as("CTR0"));
  const FlatFile::Position root = file.root();
  const auto byte = [&](int slot) { return file.scalar<std::uint8_t>(root, slot); };
  const auto number = [&](int slot) {
    return file.scalar<float>(file.child(root, kItsOptions), slot);
  };

  CircleTraining training = {CircleTraining::Finding::kFound};
  TrainOptions& options = training.options;
  options.optimiser = byte(kOptimiser) == 0 ? Optimiser::kSgd : Optimiser::kAdam;
  options.learning_rate = number(0);
  if (options.optimiser == Optimiser::kAdam) {
    options.beta1 = number(1);
    options.beta2 = number(2);
    options.epsilon = number(3);
  }
  options.loss = kLosses[byte(kLoss) % 3];
  options.from_logits = options.loss != Loss::kMeanSquaredError &&
                        file.scalar<std::uint8_t>(file.child(root, kLossOptions), 0) != 0;
  options.reduction = static_cast<Reduction>(byte(kReduction));
  options.batch_size = file.scalar<std::int32_t>(root, kBatchSize);
  training.epochs = file.scalar<std::int32_t>(root, kEpochs);
  training.operators = file.vector(root, kOperators);

  // The type of the optimiser's options is its own number, and 1.
  bool is_valid = byte(kOptimiser) < 2 && byte(kItsType) == byte(kOptimiser) + 1 &&
                  byte(kLoss) < 3 && training.epochs >= 0 && are_valid(options);
  for (std::uint32_t i = 0; i < training.operators.count; ++i)
    is_valid =
        is_valid && file.at<std::uint32_t>(training.operators.first + 4 * i) < operator_count;
  if (!file.is_sound()) return {CircleTraining::Finding::kDamaged};
  return is_valid ? training : CircleTraining{CircleTraining::Finding::kOutOfRange};
}

inline CircleTraining circle_training(CircleFile& file) noexcept {
  const FlatFile::Vector entries = file.vector(file.root(), slot::kMetadata);
  for (std::uint32_t i = 0; i < entries.count; ++i) {
    const FlatFile::Position entry = file.item(entries, i);
    if (!file.spells(file.vector(entry, slot::kName, 1), "CIRCLE_TRAINING")) continue;
    FlatFile inner = file.within(file.bytes_of(file.scalar<std::uint32_t>(entry, slot::kContent)));
    return read_model_training(inner, file.operators().count);
  }
  return {file.is_sound() ? CircleTraining::Finding::kAbsent : CircleTraining::Finding::kDamaged};
}

}  // namespace kilonet::detail
