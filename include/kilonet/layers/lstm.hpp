// The gates come in the order i, f, g, o. Each is a function of W x + R h, and each product has its
// bias. g takes the activation, the others the gate function.
//
//   memory = f memory + i g    h = o recall(memory)
#pragma once

#include <cstdint>

#include "kilonet/layers/recurrent.hpp"
#include "kilonet/numeric/logistic_table.hpp"
#include "kilonet/numeric/rescale.hpp"

namespace kilonet {

/// What TFLite's int8 LSTM holds beside its weights. Its gates take Q3.12 and give Q0.15.
struct Int8CellParameters {
  Multiplier input_sums[4];
  Multiplier hidden_sums[4];
  Multiplier kept;               ///< f memory to a memory.
  Multiplier learnt;             ///< i g to a memory.
  Rescale hidden;                ///< o tanh(memory) to the output.
  std::int32_t memory_exponent;  ///< The memory's scale is 2 to this power, from -26 to 0.
  Bounds<std::int16_t> memory;
};

namespace detail {

/// A Multiplier without a branch, for values that stay within 32 bits when shifted left.
class QuickMultiplier {
 public:
  KILONET_INLINE constexpr explicit QuickMultiplier(Multiplier multiplier) noexcept
      : mantissa_(multiplier.mantissa),
        left_(greater<std::int32_t>(multiplier.exponent, 0) + 1),
        right_(greater<std::int32_t>(-multiplier.exponent, 0)) {}

  constexpr int left_shift() const noexcept { return left_; }

  /// Saturated to 16 bits. The product is doubled, less 1 if negative: that takes the ties of a
  /// right shift away from zero, and changes nothing where there is none.
  KILONET_INLINE std::int32_t operator()(std::int32_t value) const noexcept {
    const auto shifted = static_cast<std::int32_t>(static_cast<std::uint32_t>(value) << left_);
    const std::int32_t doubled = 2 * tiles::multiply_high(shifted, mantissa_) + (shifted >> 31);
    return tiles::halve_to_16((doubled >> right_) + 1);
  }

 private:
  std::int32_t mantissa_;
  std::int32_t left_;
  std::int32_t right_;
};

template <typename Formats, int Units, typename Options, typename Layout>
struct LstmCell : FloatCell<Units, 4, true> {
  static_assert(std::is_same_v<Formats, AllFloat32>,
                "kilonet::Lstm: unsupported formats; use Float32, or Int8 with tanh and logistic");
  static constexpr int kHiddenWords = Layout::words({4 * Units, Units});

  KILONET_INLINE static void step(const CellParameters& stored, const Word* weights,
                                  const Byte* input_sums, Byte* sums, CellState state) noexcept {
    using Activation = typename Options::Activation;
    using Gate = typename Options::Gate;
    Matrix<Layout, 4 * Units, Units>::row(weights, state.hidden, sums, {0, 4 * Units});
    const CellParameters parameters = stored;  // A copy, which the stores cannot alias.
    for (int unit = 0; unit < Units; ++unit) {
      const float i = Gate::of(LstmCell::total(input_sums, sums, 0, unit), parameters.gate);
      const float f = Gate::of(LstmCell::total(input_sums, sums, 1, unit), parameters.gate);
      const float g =
          Activation::of(LstmCell::total(input_sums, sums, 2, unit), parameters.activation);
      const float o = Gate::of(LstmCell::total(input_sums, sums, 3, unit), parameters.gate);
      const float memory = clamp(f * load<float>(state.memory, unit) + i * g, parameters.memory);
      store(state.memory, unit, memory);
      store(state.hidden, unit, o * Options::Recall::of(memory, parameters.recall));
    }
  }
};

/// Takes the two sums of each unit to its gate's value, which replaces the second.
template <bool Tanh>
KILONET_KERNEL void open_gate(const Int8CellParameters& parameters, int gate,
                              const Byte* input_sums, Byte* sums, int units) noexcept {
  const QuickMultiplier from_input(parameters.input_sums[gate]);
  const QuickMultiplier from_hidden(parameters.hidden_sums[gate]);
  const Byte* const end = sums + 4 * units;
  do {
    const auto input = load<std::int32_t>(input_sums);
    const auto hidden = load<std::int32_t>(sums);
    const std::int32_t thrice = 3 * tiles::saturate_to_16(from_input(input) + from_hidden(hidden));
    store(sums, 0, Tanh ? tanh_q15(thrice) : logistic_q15(thrice));
    input_sums += 4;
  } while ((sums += 4) != end);
}

template <int Units, Direction Way, typename Layout>
struct LstmCell<List<Int8, Int8, Int8>, Units, Recurrence<Way>, Layout> {
  using Parameters = Int8CellParameters;
  using MemoryFormat = Int16;
  static constexpr int kUnits = Units;
  static constexpr int kSums = 4 * Units;
  static constexpr int kMemoryValueBytes = 2;
  static constexpr int kHiddenWords = Layout::words({kSums, Units});

  KILONET_INLINE static void start(const Parameters& parameters, CellState state) noexcept {
    fill(state.hidden, Units, static_cast<std::int8_t>(parameters.hidden.zero_point));
    fill<std::int16_t>(state.memory, Units, 0);
  }

  KILONET_INLINE static void step(const Parameters& parameters, const Word* weights,
                                  const Byte* input_sums, Byte* sums, CellState state) noexcept {
    Matrix<Layout, kSums, Units>::row(weights, state.hidden, sums, {0, kSums});
    for (int gate = 0; gate < 4; ++gate) {
      const int first = 4 * Units * gate;
      (gate == 2 ? open_gate<true> : open_gate<false>)(parameters, gate, input_sums + first,
                                                       sums + first, Units);
    }
    remember(parameters, sums, state.memory);
    recall(parameters, sums + 12 * Units, state);
  }

 private:
  KILONET_KERNEL static void remember(const Parameters& parameters, const Byte* gates,
                                      Byte* memory) noexcept {
    const QuickMultiplier kept(parameters.kept);
    const QuickMultiplier learnt(parameters.learnt);
    const Bounds<std::int16_t> bounds = parameters.memory;
    for (const Byte* const end = gates + 4 * Units; gates != end; gates += 4, memory += 2) {
      const auto i = load<std::int32_t>(gates);
      const auto f = load<std::int32_t>(gates, Units);
      const auto g = load<std::int32_t>(gates, 2 * Units);
      store(memory, 0, clamp(kept(f * load<std::int16_t>(memory)) + learnt(i * g), bounds));
    }
  }

  KILONET_KERNEL static void recall(const Parameters& parameters, const Byte* output_gate,
                                    CellState state) noexcept {
    const QuickMultiplier to_hidden(parameters.hidden.multiplier);
    const std::int32_t zero_point = parameters.hidden.zero_point;
    // To 3 * 2^12 * memory, rounded.
    const std::int32_t factor = 3 << greater<std::int32_t>(parameters.memory_exponent + 12, 0);
    const std::int32_t shift = greater<std::int32_t>(-12 - parameters.memory_exponent, 0);
    const std::int32_t half = (1 << shift) / 2;
    for (int unit = 0; unit < Units; ++unit) {
      const std::int32_t thrice = (load<std::int16_t>(state.memory, unit) * factor + half) >> shift;
      const std::int32_t product = tanh_q15(thrice) * load<std::int32_t>(output_gate, unit);
      store(state.hidden, unit, saturate<std::int8_t>(to_hidden(product) + zero_point));
    }
  }
};

}  // namespace detail

/// In Int8 it gives the bytes of TFLite Micro's fused LSTM, whose memory has 16 bits.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Weight>, typename HiddenLayout = InputLayout>
using Lstm = detail::Recurrent<detail::LstmCell<detail::FormatsOf<Input, Weight, Output>,
                                                detail::kUnitsOf<Output>, Options, HiddenLayout>,
                               Input, Output, Options::kDirection, InputLayout>;

}  // namespace kilonet
