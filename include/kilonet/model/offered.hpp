// The steps that a model offers to the application's kernels.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kilonet/model/open_layer.hpp"
#include "kilonet/model/step.hpp"

namespace kilonet {
namespace detail {

/// Copies the tensors to `bound`, and gives each that has no data the next of `places`.
KILONET_DETAIL_KERNEL inline OpenLayer bind(const OpenLayer& open, const Byte* const* places,
                                            TensorRef* bound) noexcept {
  OpenLayer layer = open;
  for (Span<const TensorRef>* list : {&layer.inputs, &layer.outputs}) {
    const TensorRef* const first = bound;
    for (const TensorRef& tensor : *list) {
      *bound = tensor;
      if (tensor.data == nullptr) bound->data = *places++;
      ++bound;
    }
    *list = {first, list->size()};
  }
  return layer;
}

template <typename Step, typename = void>
inline constexpr bool kIsOffered = false;
template <typename Step>
inline constexpr bool kIsOffered<Step, std::void_t<decltype(Step::kOpen)>> = true;

}  // namespace detail

/// A Step that an accelerator may take. Its own constants and the weights of `Open` are objects of
/// their own, so only those in use are linked. No output overlaps an input.
template <const OpenLayer& Open, typename Layer, auto Own, typename... Places>
struct Offered : Step<Layer, Own, Places...> {
  static constexpr const OpenLayer& kOpen = Open;
  static constexpr auto kOwn = Own;

  /// Calls `work` with the addresses of its operands.
  template <typename Constants, typename Work>
  KILONET_DETAIL_INLINE static auto with_places(const Constants& constants,
                                                const detail::Memory& memory, Work work) noexcept {
    return work(Places::address(constants, memory)...);
  }
};

/// Stands for a custom operator. Only a kernel of the application's can run it.
template <typename InputList, typename OutputList>
struct CustomOperator {
  using Inputs = InputList;
  using Outputs = OutputList;
  using Constants = detail::NoConstants;
  static constexpr int kWorkspaceBytes = 0;

  static constexpr int lead(int /*output*/, int /*input*/) noexcept { return INT32_MAX; }

  template <typename... Places>
  static void run(Constants /*constants*/, Places... /*places*/) noexcept {
    static_assert(detail::kNever<Places...>,
                  "kilonet::Model: no kernel takes a custom operator; name one in "
                  "kilonet::Accelerator<>");
  }
};

}  // namespace kilonet
