#pragma once

#include "kilonet/model/step.hpp"

namespace kilonet {

/// Runs its steps `Count` times. What passes from round to round lies where the next one reads it.
template <int Count, typename... Steps>
class Repeat {
  using Last = typename detail::ItemAt<sizeof...(Steps) - 1, List<Steps...>>::Type;

 public:
  using Output = typename Last::Output;
  using OutputPlace = typename Last::OutputPlace;

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants,
                                        const detail::Memory& memory) noexcept {
#pragma GCC unroll 1
    for (int round = 0; round < Count; ++round)
      detail::run_all(List<Steps...>{}, constants, memory);
  }

  KILONET_DETAIL_INLINE static bool is_due(const detail::Memory& /*memory*/) noexcept {
    return true;
  }

  static constexpr bool fits(detail::ByArea<int> sizes) noexcept {
    return detail::all_fit(List<Steps...>{}, sizes);
  }
};

}  // namespace kilonet
