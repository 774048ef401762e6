// All that training changes, and the update that changes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/backend/product.hpp"
#include "kilonet/model/status.hpp"
#include "kilonet/tensor/views.hpp"
#include "kilonet/train/options.hpp"

namespace kilonet {

enum class TensorRole : std::uint32_t { kWeights, kBias, kRecurrentWeights, kRecurrentBias };

struct TrainedTensor {
  /// Its layer's index in the model file.
  std::uint32_t layer;
  TensorRole role;
  std::uint32_t count;
};

namespace detail {

struct TrainCounts {
  /// The one that the moments and the step belong to.
  Optimiser optimiser;
  std::uint32_t step;
  std::uint32_t epoch;
  /// The samples whose gradients are summed, and wait for an update.
  std::uint32_t pending;
};

/// A view of a trainer. `values` are arrays of `count`: weights, gradients, and the moments.
struct Learnt {
  std::uint64_t model;
  Span<const TrainedTensor> tensors;
  int count;
  /// The optimiser whose moments there is room for.
  Optimiser most;
  float* values;
  TrainCounts& counts;
  /// A checkpoint may lack the biases that the compiler added to the model file's tensors. For each
  /// tensor, the one whose values it then takes: itself, an earlier one, or -1 for zeros.
  const int* stand_ins;

  bool is_added(std::size_t tensor) const noexcept {
    return stand_ins[tensor] != static_cast<int>(tensor);
  }

  /// Within an array.
  std::size_t offset_of(std::size_t tensor) const noexcept {
    std::size_t offset = 0;
    for (std::size_t i = 0; i < tensor; ++i) offset += tensors[i].count;
    return offset;
  }

  float* gradients() const noexcept { return values + count; }
  float* moment(int index) const noexcept { return values + (2 + index) * count; }

  void drop_batch() const noexcept {
    zero(gradients(), count);
    counts.pending = 0;
  }

  void start_optimiser(Optimiser optimiser) const noexcept {
    zero(moment(0), static_cast<int>(most) * count);
    counts.optimiser = optimiser;
    counts.step = 0;
  }

  /// `frozen` has a flag for each tensor.
  Status update(const TrainOptions& options, const bool* frozen) const noexcept {
    if (counts.pending == 0) return Status::kOk;
    // The bits of floats without their signs are in the order of size, and NaN comes last.
    Word largest = 0;
    for_each_thawed(frozen, [&largest, sums = gradients()](int i) {
      largest = greater(largest, load<Word>(sums, i) << 1);
    });
    const bool usable = is_usable(from_bits(largest >> 1));
    if (usable) step(options, frozen);
    drop_batch();
    return usable ? Status::kOk : Status::kNotFinite;
  }

 private:
  static void zero(float* floats, int size) noexcept {
    clear_floats(reinterpret_cast<Byte*>(floats), size);
  }

  static float power(float base, std::uint32_t exponent) noexcept {
    float result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 != 0 ? base : 1;
    return result;
  }

  template <typename Visit>
  KILONET_DETAIL_INLINE void for_each_thawed(const bool* frozen, Visit visit) const noexcept {
    int end = 0;
    for (const TrainedTensor& tensor : tensors) {
      const int begin = end;
      end += static_cast<int>(tensor.count);
      if (*frozen++) continue;
      for (int i = begin; i < end; ++i) visit(i);
    }
  }

  void step(const TrainOptions options, const bool* frozen) const noexcept {
    if (counts.optimiser != options.optimiser) start_optimiser(options.optimiser);
    counts.step = greater(counts.step, counts.step + 1);  // It never wraps to 0.
    const float share =
        options.reduction == Reduction::kMean ? 1 / static_cast<float>(counts.pending) : 1;
    const float rate = options.learning_rate;
    float* const w = values;
    const float* const sums = gradients();
    float* const m = moment(0);
    if (options.optimiser == Optimiser::kSgd)
      return for_each_thawed(frozen, [=](int i) { w[i] -= rate * share * sums[i]; });
    if (options.optimiser == Optimiser::kMomentum) {
      return for_each_thawed(
          frozen, [=](int i) { w[i] += m[i] = options.momentum * m[i] - rate * share * sums[i]; });
    }
    float* const v = moment(1);
    const float corrected = rate * __builtin_sqrtf(1 - power(options.beta2, counts.step)) /
                            (1 - power(options.beta1, counts.step));
    for_each_thawed(frozen, [=](int i) {
      const float g = share * sums[i];
      m[i] += (g - m[i]) * (1 - options.beta1);
      v[i] += (g * g - v[i]) * (1 - options.beta2);
      w[i] -= corrected * m[i] / (__builtin_sqrtf(v[i]) + options.epsilon);
    });
  }
};

}  // namespace detail
}  // namespace kilonet
