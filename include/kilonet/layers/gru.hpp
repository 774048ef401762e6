// The gates come in the order z, r, n. Each product has its bias.
//
//   z = gate(Wz x + Rz h)    r = gate(Wr x + Rr h)    h = z h + (1 - z) n
#pragma once

#include "kilonet/layers/recurrent.hpp"

namespace kilonet {
namespace detail {

template <typename Formats, int Units, typename Options, typename Layout, bool ResetAfter>
struct GruCell : Cell<Formats, Units, 3> {
  using Base = Cell<Formats, Units, 3>;
  using Value = typename Base::Value;

  /// The sums that come straight from the hidden state. The rest are a matrix of their own.
  static constexpr int kDirect = (ResetAfter ? 3 : 2) * Units;
  static constexpr int kDirectWords = Layout::words({kDirect, Units});
  static constexpr int kHiddenWords = kDirectWords + Layout::words({3 * Units - kDirect, Units});

  KILONET_DETAIL_INLINE static void step(const typename Base::Parameters& parameters,
                                         const Word* weights, const Byte* input_sums, Byte* sums,
                                         CellState state) noexcept {
    Matrix<Layout, kDirect, Units>::row(weights, state.hidden, sums, {0, kDirect});
    for (int i = 0; i < 2 * Units; ++i) {
      store(sums, i,
            Base::template apply<typename Options::Gate>(Base::total(input_sums, sums, 0, i),
                                                         parameters.gate));
    }
    Byte* const reset = sums + 4 * Units;
    Byte* const recalled = sums + 8 * Units;
    if constexpr (!ResetAfter) {
      for (int unit = 0; unit < Units; ++unit) {
        Base::set_hidden(reset, unit,
                         Base::times(load<Value>(reset, unit), Base::hidden(state.hidden, unit)));
      }
      Matrix<Layout, Units, Units>::row(weights + kDirectWords, reset, recalled, {0, Units});
    }
    for (int unit = 0; unit < Units; ++unit) {
      auto sum = load<Value>(recalled, unit);
      if constexpr (ResetAfter) sum = Base::times(load<Value>(reset, unit), sum);
      sum += load<Value>(input_sums, 2 * Units + unit);
      const Value fresh =
          Base::template apply<typename Options::Activation>(sum, parameters.activation);
      const Value kept =
          Base::times(load<Value>(sums, unit), Base::hidden(state.hidden, unit) - fresh);
      Base::set_hidden(state.hidden, unit, fresh + kept);
    }
  }
};

}  // namespace detail

/// n = activation(Wn x + r (Rn h)), as in PyTorch and by default in Keras.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Input, Weight>,
          typename HiddenLayout = InputLayout>
using Gru =
    detail::Recurrent<detail::GruCell<detail::FormatsOf<Input, Weight, Output>,
                                      detail::kUnitsOf<Output>, Options, HiddenLayout, true>,
                      Input, Output, Options::kDirection, InputLayout>;

/// n = activation(Wn x + Rn (r h)), as by default in ONNX.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Input, Weight>,
          typename HiddenLayout = InputLayout>
using GruResetBefore =
    detail::Recurrent<detail::GruCell<detail::FormatsOf<Input, Weight, Output>,
                                      detail::kUnitsOf<Output>, Options, HiddenLayout, false>,
                      Input, Output, Options::kDirection, InputLayout>;

}  // namespace kilonet
