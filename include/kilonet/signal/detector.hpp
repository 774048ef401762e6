#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/model/real_values.hpp"
#include "kilonet/numeric/rounding.hpp"
#include "kilonet/signal/settings.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::signal {

/// Times count the model's outputs.
struct Detection {
  double threshold;   ///< The least mean score, as a real value.
  int smoothing = 1;  ///< The latest outputs that the mean is taken over.
  int hold_off = 0;   ///< The outputs after a detection that give no other.
  /// Bit i is set if class i is no keyword, such as silence.
  std::uint32_t ignored = 0;
};

/// The outputs in a time, at least 1, for a model that gives one for each `columns` columns.
constexpr int outputs_in(int milliseconds, const Sizes& sizes, int columns = 1) noexcept {
  const double outputs = milliseconds * 0.001 * sizes.sample_rate / sizes.hop / columns;
  return kilonet::detail::greater(static_cast<int>(2 * outputs + 1) / 2, 1);
}

inline constexpr int kNothing = -1;

/// Turns the scores of `Output`, a model's Output<I> or a Tensor of Float32, into detections.
template <const Detection& D, typename Output>
class Detector {
  using Raw = typename Output::Raw;
  using Sum = std::conditional_t<std::is_integral_v<Raw>, std::int32_t, float>;
  static_assert(D.smoothing >= 1 && D.smoothing < 1 << 15 && D.hold_off >= 0 &&
                    (sizeof(Raw) <= 2 || std::is_same_v<Raw, float>),
                "kilonet::signal::Detector: unsupported arguments; give it scores in floats or up "
                "to 16 bits, a smoothing from 1 to 32767, and a hold-off from 0 up");

 public:
  /// Takes the next scores. Returns the keyword of the greatest mean if that reaches the threshold,
  /// or else kNothing; also until the smoothing is full.
  template <typename Scores>
  int update(const Scores& given) noexcept {
    const Raw* const scores = kilonet::detail::at_least<Output::kSize, const Raw>(given);
    for (int i = 0; i < Output::kSize; ++i) ring_[i][next_] = kilonet::detail::load<Raw>(scores, i);
    next_ = next_ + 1 == D.smoothing ? 0 : next_ + 1;
    is_full_ = is_full_ || next_ == 0;
    if (quiet_ > 0) {
      --quiet_;
      return kNothing;
    }

    int best = kNothing;
    Sum greatest = kLeastSum;
    for (int i = 0; is_full_ && i < Output::kSize; ++i) {
      if (i < 32 && (D.ignored >> i & 1) != 0) continue;
      Sum sum = 0;
      for (const Raw score : ring_[i]) sum += score;
      if (best == kNothing ? sum >= greatest : sum > greatest) {
        best = i;
        greatest = sum;
      }
    }
    if (best != kNothing) quiet_ = D.hold_off;
    return best;
  }

  void reset() noexcept {
    next_ = quiet_ = 0;
    is_full_ = false;
  }

 private:
  static constexpr Sum kLeastSum = [] {
    if constexpr (std::is_integral_v<Raw>) {
      const double sum = (D.threshold / double(Output::kScale) + Output::kZeroPoint) * D.smoothing;
      const auto whole = kilonet::detail::saturate<Sum>(sum);
      return whole < sum && whole < INT32_MAX ? whole + 1 : whole;
    } else {
      return static_cast<float>(D.threshold * D.smoothing);
    }
  }();

  Raw ring_[static_cast<std::size_t>(Output::kSize)][static_cast<std::size_t>(D.smoothing)] = {};
  int next_ = 0;
  int quiet_ = 0;
  bool is_full_ = false;
};

}  // namespace kilonet::signal
