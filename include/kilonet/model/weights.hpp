// Where a model reads its constants.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/model/real_values.hpp"
#include "kilonet/model/weight_file.hpp"

namespace kilonet::detail {

template <typename Graph, bool Updatable = Graph::kUpdatable>
class Weights {
 public:
  /// Of the model file that the weights in use came from.
  static constexpr std::uint64_t model_hash() noexcept { return Graph::kModelHash; }

 protected:
  KILONET_DETAIL_INLINE static constexpr const auto& constants() noexcept {
    return Graph::constants();
  }

  /// A Quantisation, or a table of Conversions. `index` counts the inputs, then the outputs.
  template <typename Port>
  KILONET_DETAIL_INLINE static constexpr auto scales(std::size_t /*index*/) noexcept {
    return constant_scales<Port>();
  }
};

template <typename Graph>
class Weights<Graph, true> {
  using Constants = std::remove_reference_t<decltype(Graph::constants())>;
  static_assert(alignof(Constants) <= kScratchAlignment);

 public:
  std::uint64_t model_hash() const noexcept {
    return file_ == nullptr ? Graph::kModelHash : load<WeightFileHead>(file_).model_hash;
  }

 protected:
  KILONET_DETAIL_INLINE Constants& constants() const noexcept {
    return file_ == nullptr ? Graph::constants()
                            : *static_cast<Constants*>(static_cast<const void*>(file_ + 1));
  }

  template <typename Port>
  KILONET_DETAIL_INLINE auto scales([[maybe_unused]] std::size_t index) const noexcept {
    if constexpr (kHasOwnScales<Port>) {
      return constants().conversions + Port::kFirstConversion;
    } else {
      return constants().port_scales[index];
    }
  }

  /// Null for the built-in weights.
  void use_file(const void* file) noexcept {
    // The caller wrote the file through pointers of other types.
    file_ = static_cast<const WeightFileHead*>(fence(file));
  }

 private:
  const WeightFileHead* file_ = nullptr;
};

}  // namespace kilonet::detail
