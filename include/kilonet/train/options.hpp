#pragma once

#include <cstdint>

#include "kilonet/numeric/exponential.hpp"

namespace kilonet {

/// The value is the count of floats that it keeps for each weight.
enum class Optimiser : std::uint32_t { kSgd = 0, kMomentum = 1, kAdam = 2 };

enum class Loss {
  kMeanSquaredError,
  kMeanAbsoluteError,
  kBinaryCrossEntropy,
  kCategoricalCrossEntropy,
  kSparseCrossEntropy
};

/// Over the samples of a batch, and the rows of an output.
enum class Reduction { kMean, kSum };

/// Each means what it does in Keras.
struct TrainOptions {
  Optimiser optimiser = Optimiser::kAdam;
  Loss loss = Loss::kCategoricalCrossEntropy;
  bool from_logits = false;
  Reduction reduction = Reduction::kMean;
  int batch_size = 1;
  float learning_rate = 0.001F;
  float momentum = 0.9F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-7F;
};

namespace detail {

/// Up to here a square is finite too.
KILONET_DETAIL_INLINE bool is_usable(float value) noexcept { return !exceeds(value, 1e18F); }

inline bool are_valid(const TrainOptions& options) noexcept {
  const auto is_decay = [](float value) { return is_usable(value) && value >= 0 && value < 1; };
  const auto is_positive = [](float value) { return is_usable(value) && value > 0; };
  return options.optimiser <= Optimiser::kAdam &&
         static_cast<unsigned>(options.loss) <= static_cast<unsigned>(Loss::kSparseCrossEntropy) &&
         (options.reduction == Reduction::kMean || options.reduction == Reduction::kSum) &&
         options.batch_size > 0 && is_positive(options.learning_rate) &&
         is_decay(options.momentum) && is_decay(options.beta1) && is_decay(options.beta2) &&
         is_positive(options.epsilon);
}

}  // namespace detail
}  // namespace kilonet
