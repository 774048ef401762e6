// A model written by hand: a list of layers, each reading the one before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/layers/convert.hpp"
#include "kilonet/layers/pool2d.hpp"
#include "kilonet/layers/softmax.hpp"
#include "kilonet/model/model.hpp"
#include "kilonet/model/with_weights.hpp"
#include "kilonet/numeric/scale.hpp"

namespace kilonet {
namespace detail {

template <typename Layer>
inline constexpr bool kHasDefaults = std::is_empty_v<typename Layer::Constants>;
template <bool Average, typename Input, typename Output, typename Window>
inline constexpr bool kHasDefaults<Pool2D<Average, Input, Output, Window>> = true;

/// A layer with its constants. Those of a layer without weights must follow from its type.
template <typename Item, typename = void>
struct Part {
  using Layer = Item;
  static_assert(kHasDefaults<Layer>,
                "kilonet::Sequential: this layer needs values; wrap a Dense, a convolution or a "
                "Gru in WithWeights");
  static constexpr typename Layer::Constants kConstants = {};
};
template <typename Item>
struct Part<Item, std::void_t<typename Item::Layer>> : Item {};

template <typename From, int FromBits, int... FromDims, typename To, int ToBits, int... ToDims>
struct Part<Convert<Tensor<Q<From, FromBits>, FromDims...>, Tensor<Q<To, ToBits>, ToDims...>>> {
  using Layer = Convert<Tensor<Q<From, FromBits>, FromDims...>, Tensor<Q<To, ToBits>, ToDims...>>;
  static constexpr Rescale kShift = Rescale::by_shift(FromBits - ToBits);
  static constexpr typename Layer::Constants kConstants = {0, kShift, kShift, {}};
};

template <std::size_t Index, typename Item>
struct Member {
  typename Part<Item>::Layer::Constants value;
};

template <typename Tensor, typename Place>
struct FixedPort : Port<Tensor, Place> {
  static_assert(kIsQ<typename Tensor::Format>,
                "kilonet::Sequential: unsupported formats; give its input and output Q formats");
  static constexpr const char* kName = "";
  static constexpr float kScale = Scale{1, Tensor::Format::kFracBits}.value();
  static constexpr int kZeroPoint = 0;
};

template <typename... Rest>
constexpr int greatest(int first, Rest... rest) noexcept {
  ((first = greater(first, rest)), ...);
  return first;
}

template <typename Before, typename After>
constexpr bool joins() noexcept {
  using Given = typename Before::Output;
  using Taken = typename After::Input;
  static_assert(std::is_same_v<typename Given::Format, typename Taken::Format>,
                "kilonet::Sequential: a layer's input has another format than the output before "
                "it; make them one, or put a Convert between");
  static_assert(Given::kSize == Taken::kSize,
                "kilonet::Sequential: a layer's input has another size than the output before it; "
                "make them one");
  return true;
}

/// Tensors lie at the two ends of scratch in turn, with each workspace between them.
template <bool KeepsInput, typename Indices, typename... Items>
class Chain;

template <bool KeepsInput, std::size_t... I, typename... Items>
class Chain<KeepsInput, std::index_sequence<I...>, Items...> : public GraphDefaults {
  template <std::size_t Index>
  using LayerAt = typename Part<typename ItemAt<Index, List<Items...>>::Type>::Layer;
  using First = LayerAt<0>;
  using Last = LayerAt<sizeof...(Items) - 1>;

  /// What stands before the first layer.
  struct Entry {
    using Output = typename First::Input;
  };
  template <std::size_t Index>
  using Before = typename ItemAt<Index, List<Entry, LayerAt<I>...>>::Type;
  static_assert((joins<Before<I>, LayerAt<I>>() && ...));

  /// What the model's input takes of scratch, and then each layer's output.
  static constexpr int kBytes[sizeof...(Items) + 1] = {
      KeepsInput ? 0 : aligned_size(First::Input::kBytes),
      aligned_size(LayerAt<I>::Output::kBytes)...};
  static constexpr int kMostBytes =
      greatest(kBytes[I] + aligned_size(LayerAt<I>::kWorkspaceBytes) + kBytes[I + 1]...);

  template <std::size_t Index>
  using PlaceOf = std::conditional_t<KeepsInput && Index == 0, InPorts<0>,
                                     At<Index % 2 == 0 ? 0 : kMostBytes - kBytes[Index]>>;

  struct Constants : Member<I, Items>... {};

  template <std::size_t Index, typename Item, typename... Workspace>
  using StepWith = Step<LayerAt<Index>, &Member<Index, Item>::value, PlaceOf<Index>,
                        PlaceOf<Index + 1>, Workspace...>;

  template <std::size_t Index, typename Item>
  using StepOf = std::conditional_t<LayerAt<Index>::kWorkspaceBytes == 0, StepWith<Index, Item>,
                                    StepWith<Index, Item, At<kBytes[Index + Index % 2]>>>;

  static constexpr Constants kConstants = {{Part<Items>::kConstants}...};

 public:
  using Inputs = List<FixedPort<typename First::Input, PlaceOf<0>>>;
  using Outputs = List<FixedPort<typename Last::Output, PlaceOf<sizeof...(Items)>>>;
  using Steps = List<StepOf<I, Items>...>;
  static constexpr int kScratchBytes = kMostBytes;
  static constexpr int kPortBytes = KeepsInput ? aligned_size(First::Input::kBytes) : 0;
  static constexpr std::uint64_t kModelHash = 0;
  static constexpr std::uint64_t kStructureHash = 0;
  static constexpr const Constants& constants() noexcept { return kConstants; }
};

}  // namespace detail

/// The graph of these layers, for Model. A layer may see the output before it under another shape.
template <typename... Layers>
using Sequential = detail::Chain<true, std::index_sequence_for<Layers...>, Layers...>;

/// The same in less RAM: run() overwrites the input, and writing the input may end the output.
template <typename... Layers>
using OverwritingSequential = detail::Chain<false, std::index_sequence_for<Layers...>, Layers...>;

}  // namespace kilonet
