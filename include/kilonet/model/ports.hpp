// Where a model's outputs stand between runs.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "kilonet/model/buffers.hpp"
#include "kilonet/model/policies.hpp"
#include "kilonet/model/step.hpp"

namespace kilonet::detail {

template <typename Graph, bool Copies,
          typename Indices = std::make_index_sequence<Graph::Outputs::kSize>>
class PortArea;

/// Outputs are computed in scratch. If `Copies`, each run ends by copying them behind the inputs.
template <typename Graph, bool Copies, std::size_t... I>
class PortArea<Graph, Copies, std::index_sequence<I...>> {
  template <std::size_t Index>
  using Computed = typename ItemAt<Index, typename Graph::Outputs>::Type;
  template <std::size_t Index>
  static constexpr bool kIsCopied = Copies && (Computed<Index>::Place::kArea == Area::kScratch);

  template <std::size_t Index>
  static constexpr int kOffset = (Graph::kPortBytes + ... +
                                  (I < Index && kIsCopied<I> ? aligned_size(Computed<I>::kBytes)
                                                             : 0));

 public:
  static constexpr int kBytes = kOffset<sizeof...(I)>;

  template <std::size_t Index>
  struct Output {
    using Place = std::conditional_t<kIsCopied<Index>, InPorts<kOffset<Index>>,
                                     typename Computed<Index>::Place>;
  };

  KILONET_DETAIL_INLINE static void keep_outputs([[maybe_unused]] const Memory& memory) noexcept {
    (keep<I>(memory), ...);
  }

 private:
  template <std::size_t Index>
  KILONET_DETAIL_INLINE static void keep([[maybe_unused]] const Memory& memory) noexcept {
    if constexpr (kIsCopied<Index>) {
      copy_port<Computed<Index>::kBytes>(memory.ports + kOffset<Index>,
                                         memory.scratch + Computed<Index>::Place::kOffset);
    }
  }
};

/// A model whose inputs stay also keeps its outputs until the next run. Its own scratch does that
/// for nothing, but scratch that others use does not.
template <typename Graph, typename... Policies>
using PortsOf =
    PortArea<Graph, (Graph::kPortBytes > 0 && kPoliciesIn<Role::kScratch, Policies...> > 0)>;

}  // namespace kilonet::detail
