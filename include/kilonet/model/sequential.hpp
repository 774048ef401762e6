// A model written by hand: a list of layers, each reading the one before.
#pragma once

#include <cstddef>
#include <utility>

#include "kilonet/model/model.hpp"
#include "kilonet/model/with_weights.hpp"

namespace kilonet {
namespace detail {

/// A layer with its constants. Those of a layer without weights must follow from its type.
template <typename Item, typename = void>
struct Part {
  using Layer = Item;
  static_assert(kHasDefaults<Layer>,
                "kilonet::Sequential: this layer needs values; wrap it in WithWeights");
  static constexpr typename Layer::Constants kConstants = {};
};
template <typename Item>
struct Part<Item, std::void_t<typename Item::Layer>> : Item {};

template <std::size_t Index, typename Item>
struct Member {
  typename Part<Item>::Layer::Constants value;
};

template <typename Tensor, int Offset>
struct FixedPort : Port<Tensor, At<Offset>> {
  static_assert(kIsQ<typename Tensor::Format>,
                "kilonet::Sequential: give its input and output Q formats");
  static constexpr float scale() noexcept {
    float value = 1;
    for (int bits = Tensor::Format::kFracBits; bits != 0; bits += bits < 0 ? 1 : -1)
      value *= bits < 0 ? 2 : 0.5F;
    return value;
  }
  static constexpr const char* kName = "";
  static constexpr float kScale = scale();
  static constexpr int kZeroPoint = 0;
};

constexpr int aligned(int bytes) noexcept {
  return divide_up(bytes, kScratchAlignment) * kScratchAlignment;
}

/// Tensors lie at the two ends of scratch in turn, with each workspace between them.
template <typename Indices, typename... Items>
class Chain;

template <std::size_t... I, typename... Items>
class Chain<std::index_sequence<I...>, Items...> : public GraphDefaults {
  template <std::size_t Index>
  using LayerAt = typename Part<typename ItemAt<Index, List<Items...>>::Type>::Layer;
  static constexpr std::size_t kCount = sizeof...(Items);

  template <std::size_t Index>
  static constexpr bool follows() noexcept {
    if constexpr (Index > 0) {
      using Given = typename LayerAt<Index - 1>::Output;
      using Taken = typename LayerAt<Index>::Input;
      static_assert(std::is_same_v<typename Given::Format, typename Taken::Format>,
                    "kilonet::Sequential: a layer's input has another format than the output "
                    "before it; make them one");
      static_assert(Given::kSize == Taken::kSize,
                    "kilonet::Sequential: a layer's input has another size than the output before "
                    "it; make them one");
    }
    return true;
  }
  static_assert((follows<I>() && ...));

  /// Of each layer's input, and then of the model's output.
  static constexpr int kBytes[] = {aligned(LayerAt<I>::Input::kBytes)...,
                                   aligned(LayerAt<kCount - 1>::Output::kBytes)};

  static constexpr int scratch_bytes() noexcept {
    int most = 0;
    ((most = greater(most, kBytes[I] + aligned(LayerAt<I>::kWorkspaceBytes) + kBytes[I + 1])), ...);
    return most;
  }

  static constexpr int offset(std::size_t tensor) noexcept {
    return tensor % 2 == 0 ? 0 : scratch_bytes() - kBytes[tensor];
  }

  struct Constants : Member<I, Items>... {};

  template <std::size_t Index, typename Item, typename... Workspace>
  using StepWith = Step<LayerAt<Index>, &Member<Index, Item>::value, At<offset(Index)>,
                        At<offset(Index + 1)>, Workspace...>;

  template <std::size_t Index, typename Item>
  using StepOf = std::conditional_t<LayerAt<Index>::kWorkspaceBytes == 0, StepWith<Index, Item>,
                                    StepWith<Index, Item, At<kBytes[Index + Index % 2]>>>;

  static constexpr Constants kConstants = {{Part<Items>::kConstants}...};

 public:
  using Inputs = List<FixedPort<typename LayerAt<0>::Input, 0>>;
  using Outputs = List<FixedPort<typename LayerAt<kCount - 1>::Output, offset(kCount)>>;
  using Steps = List<StepOf<I, Items>...>;
  static constexpr int kScratchBytes = scratch_bytes();
  static constexpr std::uint64_t kModelHash = 0;
  static constexpr std::uint64_t kStructureHash = 0;
  static constexpr const Constants& constants() noexcept { return kConstants; }
};

}  // namespace detail

/// The graph of these layers, for Model. A layer may see the output before it under another shape.
template <typename... Layers>
using Sequential = detail::Chain<std::index_sequence_for<Layers...>, Layers...>;

}  // namespace kilonet
