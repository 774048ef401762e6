#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kilonet/model/model.hpp"

namespace kilonet {
namespace detail {

template <int Index, typename... Graphs>
struct GroupGraph {
  static constexpr bool kExists = Index >= 0 && Index < int{sizeof...(Graphs)};
  static_assert(kExists, "kilonet::SplitModel: no such group; count from 0");
  using Type = typename ItemAt<kExists ? Index : 0, List<Graphs...>>::Type;
};

}  // namespace detail

template <int Index, typename... Graphs>
using GraphAt = typename detail::GroupGraph<Index, Graphs...>::Type;

/// The groups of a split model, one after another on this core. `First` is a group, and `Later` the
/// next one or a SplitModel of the rest. It has the members of a Model for inputs and outputs.
template <typename First, typename Later>
class SplitModel {
  static_assert(First::kIdentity == Later::kIdentity && First::kGroups.end == Later::kGroups.begin,
                "kilonet::SplitModel: the groups do not join; give groups of one header, in order");
  static_assert(detail::kOutsideBytes<First> + detail::kOutsideBytes<Later> == 0,
                "kilonet::SplitModel: each group needs its own scratch; drop the scratch policy");

 public:
  template <std::size_t I = 0>
  using Input = typename First::template Input<I>;
  template <std::size_t I = 0>
  using Output = typename Later::template Output<I>;

  static constexpr std::size_t kInputCount = First::kInputCount;
  static constexpr std::size_t kOutputCount = Later::kOutputCount;
  static constexpr std::size_t kScratchBytes = First::kScratchBytes + Later::kScratchBytes;
  static constexpr std::size_t kStateBytes = First::kStateBytes + Later::kStateBytes;
  static constexpr std::size_t kPortBytes = First::kPortBytes + Later::kPortBytes;
  static constexpr std::size_t kWeightBytes = First::kWeightBytes + Later::kWeightBytes;
  static constexpr std::uint64_t kModelHash = First::kModelHash;
  static constexpr std::uint64_t kIdentity = First::kIdentity;
  static constexpr Range kGroups = {First::kGroups.begin, Later::kGroups.end};
  static constexpr int kLayerCount = First::kLayerCount + Later::kLayerCount;

  static constexpr const LayerInfo& layer(int index) noexcept {
    return index < First::kLayerCount ? First::layer(index)
                                      : Later::layer(index - First::kLayerCount);
  }

  /// A group's Model, for what its policies add.
  template <int Index>
  auto& group() noexcept {
    static_assert(Index >= kGroups.begin && Index < kGroups.end,
                  "kilonet::SplitModel: no such group; count from 0");
    if constexpr (Index == kGroups.begin) {
      return first_;
    } else if constexpr (Later::kGroups.size() == 1) {
      return later_;
    } else {
      return later_.template group<Index>();
    }
  }

  template <std::size_t I = 0>
  Quantisation input_quantisation() const noexcept {
    return first_.template input_quantisation<I>();
  }
  template <std::size_t I = 0>
  Quantisation output_quantisation() const noexcept {
    return later_.template output_quantisation<I>();
  }
  template <std::size_t I = 0>
  Conversion input_conversion(std::size_t index) const noexcept {
    return first_.template input_conversion<I>(index);
  }
  template <std::size_t I = 0>
  Conversion output_conversion(std::size_t index) const noexcept {
    return later_.template output_conversion<I>(index);
  }

  template <std::size_t I = 0>
  auto input() noexcept {
    return first_.template input<I>();
  }
  template <std::size_t I = 0, typename Reals>
  Status set_input(const Reals& values) noexcept {
    return first_.template set_input<I>(values);
  }

  Status run() noexcept {
    Status status = first_.run();
    if (status == Status::kOk) {
      hand_on(std::make_index_sequence<Later::kInputCount>());
      status = later_.run();
    }
    if (status != Status::kOk) reset();
    return status;
  }

  template <typename... Buffers>
  BufferStatus run(Buffers&&... buffers) noexcept {
    return detail::run_between(*this, std::index_sequence_for<Buffers...>(), buffers...);
  }

  template <std::size_t I = 0>
  auto output() const noexcept {
    return later_.template output<I>();
  }
  template <std::size_t I = 0>
  bool output_ready() const noexcept {
    return later_.template output_ready<I>();
  }
  template <std::size_t I = 0>
  float output_value(std::size_t index) const noexcept {
    return later_.template output_value<I>(index);
  }

  void reset() noexcept {
    first_.reset();
    later_.reset();
  }

 private:
  template <std::size_t... I>
  void hand_on(std::index_sequence<I...> /*tensors*/) noexcept {
    (detail::PortAt<Later, I>::before_run(later_, first_.template output<I>().data()), ...);
  }

  First first_;
  Later later_;
};

}  // namespace kilonet
