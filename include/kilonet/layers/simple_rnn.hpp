#pragma once

#include "kilonet/layers/recurrent.hpp"

namespace kilonet {
namespace detail {

template <typename Formats, int Units, typename Options, typename Layout>
struct SimpleCell : FloatCell<Units, 1, false> {
  static_assert(std::is_same_v<Formats, AllFloat32>,
                "kilonet::SimpleRnn: unsupported formats; use Float32");
  static constexpr int kHiddenWords = Layout::words({Units, Units});

  KILONET_INLINE static void step(const CellParameters& parameters, const Word* weights,
                                  const Byte* input_sums, Byte* sums, CellState state) noexcept {
    Matrix<Layout, Units, Units>::row(weights, state.hidden, sums, {0, Units});
    for (int unit = 0; unit < Units; ++unit) {
      const float sum = SimpleCell::total(input_sums, sums, 0, unit);
      store(state.hidden, unit, Options::Activation::of(sum, parameters.activation));
    }
  }
};

}  // namespace detail

/// h = activation(W x + R h), where each product has its bias.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Weight>, typename HiddenLayout = InputLayout>
using SimpleRnn =
    detail::Recurrent<detail::SimpleCell<detail::FormatsOf<Input, Weight, Output>,
                                         detail::kUnitsOf<Output>, Options, HiddenLayout>,
                      Input, Output, Options::kDirection, InputLayout>;

}  // namespace kilonet
