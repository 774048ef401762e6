// The gates come in the order z, r, n. Each product has its bias.
//
//   z = gate(Wz x + Rz h)    r = gate(Wr x + Rr h)    h = z h + (1 - z) n
#pragma once

#include "kilonet/layers/recurrent.hpp"

namespace kilonet {
namespace detail {

template <typename Formats, int Units, typename Options, typename Layout, bool ResetAfter>
struct GruCell : FloatCell<Units, 3, false> {
  static_assert(std::is_same_v<Formats, AllFloat32>,
                "kilonet::Gru: unsupported formats; use Float32");

  /// The sums that come straight from the hidden state. The rest are a matrix of their own.
  static constexpr int kDirect = (ResetAfter ? 3 : 2) * Units;
  static constexpr int kDirectWords = Layout::words({kDirect, Units});
  static constexpr int kHiddenWords = kDirectWords + Layout::words({3 * Units - kDirect, Units});

  KILONET_INLINE static void step(const CellParameters& parameters, const Word* weights,
                                  const Byte* input_sums, Byte* sums, CellState state) noexcept {
    Matrix<Layout, kDirect, Units>::row(weights, state.hidden, sums, {0, kDirect});
    for (int i = 0; i < 2 * Units; ++i) {
      store(sums, i, Options::Gate::of(GruCell::total(input_sums, sums, 0, i), parameters.gate));
    }
    Byte* const reset = sums + 4 * Units;
    Byte* const recalled = sums + 8 * Units;
    if constexpr (!ResetAfter) {
      for (int unit = 0; unit < Units; ++unit) {
        store(reset, unit, load<float>(reset, unit) * load<float>(state.hidden, unit));
      }
      Matrix<Layout, Units, Units>::row(weights + kDirectWords, reset, recalled, {0, Units});
    }
    for (int unit = 0; unit < Units; ++unit) {
      const float share = ResetAfter ? load<float>(reset, unit) : 1;
      const float sum =
          load<float>(input_sums, 2 * Units + unit) + share * load<float>(recalled, unit);
      const float fresh = Options::Activation::of(sum, parameters.activation);
      const auto update = load<float>(sums, unit);
      store(state.hidden, unit, update * load<float>(state.hidden, unit) + (1 - update) * fresh);
    }
  }
};

}  // namespace detail

/// n = activation(Wn x + r (Rn h)), as in PyTorch and by default in Keras.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Weight>, typename HiddenLayout = InputLayout>
using Gru =
    detail::Recurrent<detail::GruCell<detail::FormatsOf<Input, Weight, Output>,
                                      detail::kUnitsOf<Output>, Options, HiddenLayout, true>,
                      Input, Output, Options::kDirection, InputLayout>;

/// n = activation(Wn x + Rn (r h)), as by default in ONNX.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Weight>, typename HiddenLayout = InputLayout>
using GruResetBefore =
    detail::Recurrent<detail::GruCell<detail::FormatsOf<Input, Weight, Output>,
                                      detail::kUnitsOf<Output>, Options, HiddenLayout, false>,
                      Input, Output, Options::kDirection, InputLayout>;

}  // namespace kilonet
