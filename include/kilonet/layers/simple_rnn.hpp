#pragma once

#include "kilonet/layers/recurrent.hpp"

namespace kilonet {
namespace detail {

template <typename Formats, int Units, typename Options, typename Layout>
struct SimpleCell : Cell<Formats, Units, 1> {
  using Base = Cell<Formats, Units, 1>;

  static constexpr int kHiddenWords = Layout::words({Units, Units});

  KILONET_DETAIL_INLINE static void step(const typename Base::Parameters& parameters,
                                         const Word* weights, const Byte* input_sums, Byte* sums,
                                         CellState state) noexcept {
    Matrix<Layout, Units, Units>::row(weights, state.hidden, sums, {0, Units});
    for (int unit = 0; unit < Units; ++unit) {
      const auto sum = Base::total(input_sums, sums, 0, unit);
      Base::set_hidden(
          state.hidden, unit,
          Base::template apply<typename Options::Activation>(sum, parameters.activation));
    }
  }
};

}  // namespace detail

/// h = activation(W x + R h), where each product has its bias.
template <typename Input, typename Weight, typename Output, typename Options = Recurrence<>,
          typename InputLayout = detail::SumsFor<Input, Weight>,
          typename HiddenLayout = InputLayout>
using SimpleRnn =
    detail::Recurrent<detail::SimpleCell<detail::FormatsOf<Input, Weight, Output>,
                                         detail::kUnitsOf<Output>, Options, HiddenLayout>,
                      Input, Output, Options::kDirection, InputLayout>;

}  // namespace kilonet
