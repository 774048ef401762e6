// A model is a list of steps: layers, each with its constants and the places of its operands.
#pragma once

#include <type_traits>

#include "kilonet/model/place.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

template <std::size_t Index, typename Items>
struct ItemAt {
  static_assert(kNever<Items>, "kilonet::Model: no such input or output; count from 0");
};

template <std::size_t Index, typename First, typename... Rest>
struct ItemAt<Index, List<First, Rest...>> : ItemAt<Index - 1, List<Rest...>> {};

template <typename First, typename... Rest>
struct ItemAt<0, List<First, Rest...>> {
  using Type = First;
};

struct Extent {
  Area area;
  int offset;
  int bytes;

  /// A layer's lead says how far an output may overlap an input: by starting at least that many
  /// bytes before it. A lead of the output's size means not at all.
  constexpr bool may_be_written_over(Extent input, int lead) const noexcept {
    return area != input.area || input.offset + input.bytes <= offset ||
           offset + (lead < bytes ? lead : bytes) <= input.offset;
  }
};

template <typename Layer, typename = void>
struct SecondOperand {
  using Inputs = List<typename Layer::Input>;
  static constexpr int kLead = 0;
};
template <typename Layer>
struct SecondOperand<Layer, std::void_t<typename Layer::SecondInput>> {
  using Inputs = List<typename Layer::Input, typename Layer::SecondInput>;
  static constexpr int kLead = Layer::kSecondLead;
};

/// A layer names its Input, perhaps a SecondInput, and its Output; or else lists them as this does.
template <typename Layer, typename = void>
struct Signature {
  using Inputs = typename SecondOperand<Layer>::Inputs;
  using Outputs = List<typename Layer::Output>;

  static constexpr int lead(int /*output*/, int input) noexcept {
    return input == 0 ? Layer::kLead : SecondOperand<Layer>::kLead;
  }
};
template <typename Layer>
struct Signature<Layer, std::void_t<typename Layer::Outputs>> : Layer {};

/// A layer's constants: within the model's, or an object of their own.
template <typename Layer, auto Member, typename Constants>
KILONET_DETAIL_INLINE constexpr decltype(auto) constants_of(
    [[maybe_unused]] const Constants& constants) noexcept {
  if constexpr (std::is_null_pointer_v<decltype(Member)>) {
    return typename Layer::Constants{};
  } else if constexpr (std::is_pointer_v<decltype(Member)>) {
    return *Member;
  } else {
    return (constants.*Member);
  }
}

}  // namespace detail

/// `Member` points to the layer's constants, as a rule within the model's, or is nullptr for none.
/// `Places` are those of its inputs, its outputs and, if it needs one, its workspace.
template <typename LayerT, auto Member, typename... Places>
class Step {
  using Signature = detail::Signature<LayerT>;
  static constexpr int kInputs = Signature::Inputs::kSize;
  static constexpr int kOperands = kInputs + int{Signature::Outputs::kSize};
  static constexpr int kPlaces = sizeof...(Places);
  static_assert(kPlaces == kOperands + (LayerT::kWorkspaceBytes > 0 ? 1 : 0),
                "kilonet::Step: wrong count of places; give one place for each input, one for each "
                "output, and one for the workspace if the layer's kWorkspaceBytes is not 0");

 public:
  using Layer = LayerT;

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants,
                                        const detail::Memory& memory) noexcept {
    Layer::run(detail::constants_of<Layer, Member>(constants),
               Places::address(constants, memory)...);
  }

  KILONET_DETAIL_INLINE static bool is_due(const detail::Memory& /*memory*/) noexcept {
    return true;
  }

  /// Of the first output.
  using Output = typename detail::ItemAt<0, typename Signature::Outputs>::Type;
  using OutputPlace = typename detail::ItemAt<kInputs, List<Places...>>::Type;

  /// Whether no write can reach a byte that is still to be read, or leave its area.
  static constexpr bool fits(detail::ByArea<int> sizes) noexcept {
    return fits(sizes, typename Signature::Inputs{}, typename Signature::Outputs{});
  }

 private:
  template <typename... Inputs, typename... Outputs>
  static constexpr bool fits(detail::ByArea<int> sizes, List<Inputs...> /*inputs*/,
                             List<Outputs...> /*outputs*/) noexcept {
    constexpr int kBytes[] = {Inputs::kBytes..., Outputs::kBytes..., Layer::kWorkspaceBytes};
    detail::Extent extents[] = {{Places::kArea, Places::kOffset, 0}...};
    for (int i = 0; i < kPlaces; ++i) {
      detail::Extent& extent = extents[i];
      extent.bytes = kBytes[i];
      if (extent.area == detail::Area::kConstants && i < kInputs) continue;
      if (extent.offset < 0 || extent.offset + extent.bytes > sizes[extent.area]) return false;
      if (i == kOperands && extent.offset % kScratchAlignment != 0) return false;
      for (int other = 0; i >= kInputs && other < i; ++other) {
        const bool has_lead = i < kOperands && other < kInputs;
        const int lead = has_lead ? Signature::lead(i - kInputs, other) : extent.bytes;
        if (!extent.may_be_written_over(extents[other], lead)) return false;
      }
    }
    return true;
  }
};

namespace detail {

// Steps expand in array initialisers, since Clang folds no more than 256 terms.

template <typename... Steps>
constexpr bool all_fit(List<Steps...> /*steps*/, [[maybe_unused]] ByArea<int> sizes) noexcept {
  const bool verdicts[] = {true, Steps::fits(sizes)...};
  for (const bool fits : verdicts) {
    if (!fits) return false;
  }
  return true;
}

template <typename Constants, typename... Steps>
KILONET_DETAIL_INLINE void run_all(List<Steps...> /*steps*/,
                                   [[maybe_unused]] const Constants& constants,
                                   [[maybe_unused]] const Memory& memory) noexcept {
  [[maybe_unused]] const char in_order[] = {'\0', (Steps::run(constants, memory), '\0')...};
}

}  // namespace detail
}  // namespace kilonet
