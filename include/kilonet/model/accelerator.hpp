// The policies that bring the application's own kernels into a model.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kilonet/model/offered.hpp"
#include "kilonet/model/policies.hpp"
#include "kilonet/model/status.hpp"

namespace kilonet {

/// Gives a model set_context(). Its kernels then receive that object.
template <typename T>
struct Context {
  static constexpr detail::Role kRole = detail::Role::kContext;

  template <typename Graph>
  class Part {
   public:
    /// Only the first call counts. The object must outlive the model; reset() keeps it.
    Status set_context(T& context) noexcept {
      if (context_ != nullptr) return Status::kAlreadySet;
      context_ = &context;
      return Status::kOk;
    }

    /// Null until it is set.
    T* context() const noexcept { return context_; }

   private:
    T* context_ = nullptr;
  };
};

/// Each offered layer goes to the first of `Kernels` that takes it, and otherwise stays ours.
/// A kernel has
///
///   static constexpr bool takes(const OpenLayer&);
///   static Status run(const OpenLayer&);  // or run(T& context, const OpenLayer&)
template <typename... Kernels>
struct Accelerator {
  static constexpr detail::Role kRole = detail::Role::kAccelerator;
  using KernelList = List<Kernels...>;
};

namespace detail {

template <typename Policy>
struct KernelsOf : Accelerator<> {};
template <typename... Kernels>
struct KernelsOf<Accelerator<Kernels...>> : Accelerator<Kernels...> {};

/// The index of the first kernel that takes a step, or -1.
template <typename Step, typename... Kernels>
constexpr int taker_of(List<Kernels...> /*kernels*/) noexcept {
  if constexpr (kIsOffered<Step>) {
    int index = 0;
    if (((Kernels::takes(Step::kOpen) || (++index, false)) || ...)) return index;
  }
  return -1;
}

template <typename... Steps>
constexpr bool offers_any(List<Steps...> /*steps*/) noexcept {
  const bool offers[] = {false, kIsOffered<Steps>...};
  for (const bool is_offered : offers) {
    if (is_offered) return true;
  }
  return false;
}

/// Of what a header stores for a kernel that takes the layer, without the descriptors.
constexpr std::size_t open_bytes(const OpenLayer& layer) noexcept {
  std::size_t bytes = layer.multipliers.size() * sizeof(Multiplier) + layer.options.size();
  if (!layer.has_weights()) return bytes;
  if (layer.weights().element != Element::kFloat32)
    bytes += static_cast<std::size_t>(layer.weights().shape[0]) * sizeof(Scale);
  return bytes + static_cast<std::size_t>(layer.weights().bytes() + layer.bias().bytes());
}

template <typename Kernel, typename = void>
inline constexpr bool kNeedsContext = true;
template <typename Kernel>
inline constexpr bool kNeedsContext<Kernel, std::void_t<decltype(Kernel::run(OpenLayer{}))>> =
    false;

/// The base of a model that decides who runs each step.
template <typename Graph, typename... Policies>
class Dispatcher : public PartFor<Role::kContext, Graph, Policies...>,
                   public PartFor<Role::kPager, Graph, Policies...> {
  using Kernels =
      typename KernelsOf<typename Find<Role::kAccelerator, Policies...>::Type>::KernelList;
  static constexpr bool kHasContext = kPoliciesIn<Role::kContext, Policies...> > 0;
  static constexpr bool kHasPager = kPoliciesIn<Role::kPager, Policies...> > 0;

  template <typename Step>
  static constexpr int kTaker = taker_of<Step>(Kernels{});

 public:
  /// Whether a kernel of the application's runs this layer. It counts as Model::layer() does.
  static constexpr bool is_offloaded(int layer) noexcept {
    return is_offloaded(layer, typename Graph::Steps{});
  }

 protected:
  static constexpr bool kCanFail = Kernels::kSize > 0 || kHasPager;
  static_assert(
      !kCanFail || Graph::kSomeGroupOffers || offers_any(typename Graph::Steps{}),
      "kilonet::Model: the header offers no layer; compile it with --offload or --custom");

  template <typename... Steps>
  static constexpr std::size_t offered_bytes(List<Steps...> /*steps*/) noexcept {
    const std::size_t sizes[] = {0, bytes_apart<Steps>()...};
    std::size_t sum = 0;
    for (const std::size_t size : sizes) sum += size;
    return sum;
  }

  KILONET_DETAIL_INLINE bool lacks_context() const noexcept {
    if constexpr (kHasContext) return this->context() == nullptr;
    return false;
  }

  template <typename Step, typename Constants>
  KILONET_DETAIL_INLINE Status dispatch(const Constants& constants, const Memory& memory) noexcept {
    if constexpr (kTaker<Step> >= 0) {
      if (!Step::is_due(memory)) return Status::kOk;
      return Step::with_places(constants, memory, [this](auto... places) {
        return this->template hand_over<Step>(places...);
      });
    } else if constexpr (kHasPager && has_open_weights<Step>()) {
      if (!Step::is_due(memory)) return Status::kOk;
      return Step::with_places(constants, memory, [this](auto... places) {
        return this->template page<Step>(places...);
      });
    } else {
      Step::run(constants, memory);
      return Status::kOk;
    }
  }

 private:
  template <typename... Steps>
  static constexpr bool is_offloaded(int layer, List<Steps...> /*steps*/) noexcept {
    constexpr bool kTaken[] = {(kTaker<Steps> >= 0)..., false};
    return layer >= 0 && layer < int{sizeof...(Steps)} && kTaken[layer];
  }

  template <typename Step>
  static constexpr bool has_open_weights() noexcept {
    if constexpr (kIsOffered<Step>) return Step::kOpen.has_weights();
    return false;
  }

  template <typename Step>
  static constexpr std::size_t bytes_apart() noexcept {
    if constexpr (kTaker<Step> >= 0) {
      return open_bytes(Step::kOpen);
    } else if constexpr (kIsOffered<Step>) {
      return std::is_pointer_v<decltype(Step::kOwn)> ? sizeof(typename Step::Layer::Constants) : 0;
    }
    return 0;
  }

  template <typename Step, typename... Places>
  KILONET_DETAIL_KERNEL Status hand_over(Places... places) noexcept {
    using Kernel = typename ItemAt<static_cast<std::size_t>(kTaker<Step>), Kernels>::Type;
    static_assert(kHasContext || !kNeedsContext<Kernel>,
                  "kilonet::Accelerator: a kernel's run() takes a context; add kilonet::Context<>");
    const Byte* const addresses[] = {places...};
    TensorRef tensors[Step::kOpen.inputs.size() + Step::kOpen.outputs.size()];
    const OpenLayer layer = bind(Step::kOpen, addresses, tensors);
    if constexpr (kNeedsContext<Kernel>) {
      return Kernel::run(*this->context(), layer);
    } else {
      return Kernel::run(layer);
    }
  }
};

}  // namespace detail
}  // namespace kilonet
