// Where a model reads its constants.
#pragma once

#include "kilonet/numeric/real.hpp"

namespace kilonet::detail {

template <typename Graph, typename = void>
class Weights {
 protected:
  KILONET_INLINE static constexpr const auto& constants() noexcept { return Graph::constants(); }

  template <typename Port>
  KILONET_INLINE static constexpr Quantisation quantisation() noexcept {
    return {Port::kScale, Port::kZeroPoint};
  }
};

}  // namespace kilonet::detail
