// The losses and their gradients, by the formulas of Keras. A row is the output's last axis.
#pragma once

#include "kilonet/tensor/memory.hpp"
#include "kilonet/train/options.hpp"
#include "kilonet/train/target.hpp"

namespace kilonet {
namespace train {

/// The model's last layer, where a cross-entropy is better taken from that layer's input.
enum class Ending { kOther, kSoftmax, kLogistic };

}  // namespace train

namespace detail {

constexpr bool is_categorical(Loss loss) noexcept {
  return loss == Loss::kCategoricalCrossEntropy || loss == Loss::kSparseCrossEntropy;
}

/// If so, the loss reads the logits, and gives their gradient.
constexpr bool takes_over(Loss loss, train::Ending ending) noexcept {
  return is_categorical(loss)
             ? ending == train::Ending::kSoftmax
             : loss == Loss::kBinaryCrossEntropy && ending == train::Ending::kLogistic;
}

/// Each loss returns its value, and writes `weight` times its gradient.
struct LossRow {
  const Byte* values;
  Byte* gradient;
  int size;
  float weight;
  bool are_logits;
  /// Or else it is a class. A single output stands for class 1.
  const float* targets = nullptr;
  int label = 0;

  float y(int i) const noexcept { return load<float>(values, i); }
  float t(int i) const noexcept {
    return targets != nullptr ? targets[i] : label == (size == 1 ? 1 : i) ? 1.0F : 0.0F;
  }
  void set(int i, float slope) const noexcept { store(gradient, i, weight * slope); }

  /// The mean over the row of a loss of single values.
  float by_value(Loss loss) const noexcept {
    const float share = 1 / static_cast<float>(size);
    float sum = 0;
    for (int i = 0; i < size; ++i) {
      const auto [value, slope] = term(loss, y(i), t(i));
      sum += value;
      set(i, share * slope);
    }
    return share * sum;
  }

  /// -sum(t log softmax(y))
  float cross_entropy_of_logits() const noexcept {
    const float most = y(best_class());
    float sum = 0;
    for (int i = 0; i < size; ++i) {
      const float power = exponential(y(i) - most);
      store(gradient, i, power);
      sum += power;
    }
    const float normaliser = __builtin_logf(sum);
    float loss = 0;
    float total = 0;
    for (int i = 0; i < size; ++i) {
      loss += t(i) * (normaliser - (y(i) - most));
      total += t(i);
    }
    const float gain = total / sum;
    for (int i = 0; i < size; ++i) set(i, gain * load<float>(gradient, i) - t(i));
    return loss;
  }

  /// -sum(t log clip(y / sum(y)))
  float cross_entropy() const noexcept {
    float sum = 0;
    for (int i = 0; i < size; ++i) sum += y(i);
    float loss = 0;
    float total = 0;
    for (int i = 0; i < size; ++i) {
      if (t(i) != 0) loss -= t(i) * __builtin_logf(clipped(y(i) / sum));
      if (is_within(y(i) / sum)) total += t(i);
    }
    for (int i = 0; i < size; ++i) set(i, total / sum - (is_within(y(i) / sum) ? t(i) / y(i) : 0));
    return loss;
  }

  /// Under -ffast-math, clipping would hide a NaN.
  Status check_probabilities(Loss loss) const noexcept {
    for (int i = 0; i < size; ++i) {
      if (!is_usable(y(i))) return Status::kNotFinite;
      if (y(i) < 0 || (y(i) > 1 && !is_categorical(loss))) return Status::kNotProbabilities;
    }
    return Status::kOk;
  }

  float accuracy(Loss loss) const noexcept {
    if (size > 1 && loss != Loss::kBinaryCrossEntropy) {
      const int best = best_class();
      for (int i = 0; i < size; ++i) {
        if (t(i) > t(best)) return 0;
      }
      return 1;
    }
    int right = 0;
    for (int i = 0; i < size; ++i) right += (y(i) > (are_logits ? 0 : 0.5F)) == (t(i) > 0.5F);
    return static_cast<float>(right) / static_cast<float>(size);
  }

 private:
  static constexpr float kLeast = 1e-7F;
  static float clipped(float p) noexcept { return clamp<float>(p, {kLeast, 1 - kLeast}); }
  static bool is_within(float p) noexcept { return p >= kLeast && p <= 1 - kLeast; }

  int best_class() const noexcept {
    int best = 0;
    for (int i = 1; i < size; ++i) best = y(i) > y(best) ? i : best;
    return best;
  }

  struct Term {
    float value;
    float slope;
  };

  Term term(Loss loss, float value, float target) const noexcept {
    const float error = value - target;
    if (loss == Loss::kMeanSquaredError) return {error * error, 2 * error};
    if (loss == Loss::kMeanAbsoluteError)
      return {__builtin_fabsf(error), error > 0 ? 1.0F : error < 0 ? -1.0F : 0.0F};
    if (are_logits) {
      return {greater(value, 0.0F) - value * target +
                  __builtin_logf(1 + exponential(-__builtin_fabsf(value))),
              logistic(value) - target};
    }
    const float p = clipped(value);
    return {-target * __builtin_logf(p) - (1 - target) * __builtin_logf(1 - p),
            is_within(value) ? error / (p * (1 - p)) : 0};
  }
};

/// The target of row `index` of `rows`. Returns false if it does not suit.
inline bool aim(LossRow& row, const Target& target, Loss loss, int index, int rows) noexcept {
  const bool is_sparse = loss == Loss::kSparseCrossEntropy;
  std::int64_t label = target.label;
  if (target.values != nullptr) {
    if (target.count != static_cast<std::size_t>(is_sparse ? rows : rows * row.size)) return false;
    if (!is_sparse) {
      row.targets = target.values + index * row.size;
      return true;
    }
    const float value = target.values[index];
    if (exceeds(value, 0x1p24F) || static_cast<float>(static_cast<int>(value)) != value)
      return false;
    label = static_cast<int>(value);
  }
  row.label = static_cast<int>(label);
  return label >= 0 && label < greater(row.size, 2);
}

/// `row` is the first of `rows`.
inline Score assess(LossRow row, int rows, const Target& target, Loss loss) noexcept {
  const bool is_entropy = loss >= Loss::kBinaryCrossEntropy;
  Score score;
  for (int index = 0; index < rows; ++index) {
    if (!aim(row, target, loss, index, rows)) return {Status::kWrongTarget};
    if (is_entropy && !row.are_logits) {
      if (const Status status = row.check_probabilities(loss); status != Status::kOk)
        return {status};
    }
    score.loss += row.weight * (!is_categorical(loss) ? row.by_value(loss)
                                : row.are_logits      ? row.cross_entropy_of_logits()
                                                      : row.cross_entropy());
    score.accuracy += row.accuracy(loss) / static_cast<float>(rows);
    row.values += 4 * row.size;
    row.gradient += 4 * row.size;
  }
  if (!is_usable(score.loss)) score.status = Status::kNotFinite;
  return score;
}

}  // namespace detail
}  // namespace kilonet
