// A GRU through time, with the formulas of layers/gru.hpp. Its input's sums are a Dense layer.
#pragma once

#include "kilonet/layers/recurrent.hpp"
#include "kilonet/train/dense.hpp"
#include "kilonet/train/slopes.hpp"

namespace kilonet::train {

/// The tape is Steps rows of each of: the input's sums, which become the gates z, r and n and then
/// the sums' gradient; what n recalls, Rn h or r h; and the hidden state's sums, then their
/// gradient. `states` has a row more: the initial state comes first, or going backward last.
///
/// `parameters` are the function::Parameters of the activation, and then of the gates.
template <int Steps, int Units, typename Options, bool ResetAfter>
class Gru {
  static constexpr bool kForward = Options::kDirection == Direction::kForward;
  static constexpr int kRowBytes = 4 * Units;
  static constexpr int kRecalledAt = 3 * Steps * kRowBytes;
  static constexpr int kHiddenSumsAt = 4 * Steps * kRowBytes;

  /// The sums that come straight from the hidden state, and those that come from r h.
  template <int Count>
  using Direct = Dense<Count, Units, (ResetAfter ? 3 : 2) * Units, 3 * Units>;
  template <int Count>
  using Indirect = Dense<Count, Units, Units, 3 * Units>;

 public:
  KILONET_DETAIL_KERNEL static void forward(const Byte* parameters, const Byte* weights,
                                            const Byte* bias, Byte* tape, Byte* states) noexcept {
    const Functions functions = {parameters};
    for (int step = 0; step < Steps; ++step) {
      const Rows rows(tape, step);
      const Byte* const h = states + rows.before;
      Bias<1, 3 * Units>::forward(bias, rows.sums);
      Direct<1>::forward(h, weights, rows.sums);
      for (int i = 0; i < 2 * Units; ++i)
        set(rows.gates, i, functions.gate(get(rows.gates, i) + get(rows.sums, i)));
      for (int i = 0; i < Units; ++i)
        set(rows.recalled, i, ResetAfter ? get(rows.sums, kN + i) : rows.r(i) * get(h, i));
      if constexpr (!ResetAfter)
        Indirect<1>::forward(rows.recalled, weights + 4 * kN, rows.sums + 4 * kN);
      for (int i = 0; i < Units; ++i) {
        const float n =
            functions.activation(rows.n(i) + (ResetAfter ? rows.r(i) : 1) * get(rows.sums, kN + i));
        set(rows.gates, kN + i, n);
        set(states + rows.after, i, n + rows.z(i) * (get(h, i) - n));
      }
    }
  }

  /// `gradients` are those of `states`. Each step adds to that of the state before it.
  KILONET_DETAIL_KERNEL static void backward(const Byte* parameters, const Byte* weights,
                                             const Byte* states, Byte* tape,
                                             Byte* gradients) noexcept {
    const Functions functions = {parameters};
    for (int step = Steps - 1; step >= 0; --step) {
      const Rows rows(tape, step);
      const Byte* const h = states + rows.before;
      Byte* const dh = gradients + rows.before;
      for (int i = 0; i < Units; ++i) {
        const float dy = get(gradients + rows.after, i);
        const float dn = dy * (1 - rows.z(i)) * functions.activation_slope(rows.n(i));
        set(dh, i, get(dh, i) + dy * rows.z(i));
        rows.set_both(i, dy * (get(h, i) - rows.n(i)) * functions.gate_slope(rows.z(i)));
        set(rows.gates, kN + i, dn);
        set(rows.sums, kN + i, ResetAfter ? dn * rows.r(i) : dn);
        set(rows.sums, kR + i, 0);
      }
      // The gradient of r h waits where that of r's sum will be.
      if constexpr (!ResetAfter)
        Indirect<1>::to_input(rows.sums + 4 * kN, weights + 4 * kN, rows.sums + 4 * kR);
      for (int i = 0; i < Units; ++i) {
        const float product = ResetAfter ? rows.n(i) : get(rows.sums, kR + i);
        if (!ResetAfter) set(dh, i, get(dh, i) + product * rows.r(i));
        rows.set_both(kR + i, product * get(ResetAfter ? rows.recalled : h, i) *
                                  functions.gate_slope(rows.r(i)));
      }
      Direct<1>::to_input(rows.sums, weights, dh);
    }
  }

  static void to_weights(const Byte* states, const Byte* tape, Byte* dw) noexcept {
    const Byte* const sums = tape + kHiddenSumsAt;
    Direct<Steps>::to_weights(states + (kForward ? 0 : kRowBytes), sums, dw);
    if constexpr (!ResetAfter)
      Indirect<Steps>::to_weights(tape + kRecalledAt, sums + 4 * kN, dw + 4 * kN);
  }

  static void to_bias(const Byte* tape, Byte* db) noexcept {
    Bias<Steps, 3 * Units>::to_bias(tape + kHiddenSumsAt, db);
  }

 private:
  static constexpr int kR = Units;
  static constexpr int kN = 2 * Units;

  KILONET_DETAIL_INLINE static float get(const Byte* row, int i) noexcept {
    return detail::load<float>(row, i);
  }
  KILONET_DETAIL_INLINE static void set(Byte* row, int i, float value) noexcept {
    detail::store(row, i, value);
  }

  struct Rows {
    int time;
    Byte* gates;
    Byte* recalled;
    Byte* sums;
    /// Offsets among the states.
    int before;
    int after;

    KILONET_DETAIL_INLINE Rows(Byte* tape, int step) noexcept
        : time(kForward ? step : Steps - 1 - step),
          gates(tape + 3 * time * kRowBytes),
          recalled(tape + kRecalledAt + time * kRowBytes),
          sums(gates + kHiddenSumsAt),
          before((kForward ? time : time + 1) * kRowBytes),
          after((kForward ? time + 1 : time) * kRowBytes) {}

    KILONET_DETAIL_INLINE float z(int i) const noexcept { return get(gates, i); }
    KILONET_DETAIL_INLINE float r(int i) const noexcept { return get(gates, kR + i); }
    KILONET_DETAIL_INLINE float n(int i) const noexcept { return get(gates, kN + i); }

    KILONET_DETAIL_INLINE void set_both(int i, float gradient) const noexcept {
      set(gates, i, gradient);
      set(sums, i, gradient);
    }
  };

  struct Functions {
    const Byte* parameters;

    KILONET_DETAIL_INLINE function::Parameters of(int index) const noexcept {
      return detail::load<function::Parameters>(parameters, index);
    }
    KILONET_DETAIL_INLINE float activation(float x) const noexcept {
      return Options::Activation::of(x, of(0));
    }
    KILONET_DETAIL_INLINE float gate(float x) const noexcept { return Options::Gate::of(x, of(1)); }
    KILONET_DETAIL_INLINE float activation_slope(float y) const noexcept {
      return slope(typename Options::Activation{}, function::AtOutput{y}, of(0));
    }
    KILONET_DETAIL_INLINE float gate_slope(float y) const noexcept {
      return slope(typename Options::Gate{}, function::AtOutput{y}, of(1));
    }
  };
};

}  // namespace kilonet::train
