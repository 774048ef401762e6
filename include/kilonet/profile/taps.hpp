// The policies that show each layer's output: to a callback, or in a copy that outlasts the run.
#pragma once

#include <array>
#include <cstddef>

#include "kilonet/model/policies.hpp"
#include "kilonet/profile/layer_output.hpp"

namespace kilonet {

/// `output` is valid during the call. The callback must not run the model or write its inputs.
using TapCallback = void (*)(void* context, const LayerOutput& output);

/// Gives a model set_tap().
struct Taps {
  static constexpr detail::Role kRole = detail::Role::kTaps;

  template <typename Graph>
  class Part {
   public:
    /// `callback` is called after each layer. Null ends that.
    void set_tap(TapCallback callback, void* context = nullptr) noexcept {
      callback_ = callback;
      context_ = context;
    }

   protected:
    KILONET_DETAIL_KERNEL void tap(int layer, const void* output) const noexcept {
      if (callback_ != nullptr)
        callback_(context_, {layer, detail::LayerTable<Graph>::kLayers[layer], output});
    }

   private:
    TapCallback callback_ = nullptr;
    void* context_ = nullptr;
  };
};

namespace detail {

/// The copy of layer i lies from offsets[i] to offsets[i + 1].
template <typename Graph, int... Layers>
constexpr auto kept_offsets() noexcept {
  std::array<int, Graph::Steps::kSize + 1> offsets = {};
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    const bool is_kept = sizeof...(Layers) == 0 || ((Layers == static_cast<int>(i)) || ...);
    const int words = (LayerTable<Graph>::kLayers[i].bytes() + 3) / 4;
    offsets[i + 1] = offsets[i] + (is_kept ? 4 * words : 0);
  }
  return offsets;
}

/// Room for the outputs of `Layers`, or of all layers if that is empty.
template <typename Graph, int... Layers>
class Keeper {
  static constexpr int kCount = Graph::Steps::kSize;
  static_assert(((Layers >= 0 && Layers < kCount) && ...),
                "kilonet::KeepLayers: no such layer; count from 0, or check the name");
  using Table = LayerTable<Graph>;

  static constexpr auto kOffsets = kept_offsets<Graph, Layers...>();

 public:
  static constexpr auto kKeptBytes = static_cast<std::size_t>(kOffsets.back());

  static constexpr bool keeps(int layer) noexcept { return offset(layer) != offset(layer + 1); }

  /// A layer's latest output. It is false if the layer is not kept, or has not run yet.
  LayerOutput kept(int layer) const noexcept {
    if (layer < 0 || layer >= kCount) return {layer, Table::kLayers[kCount], nullptr};
    const bool is_there = layer < reached_ && keeps(layer);
    return {layer, Table::kLayers[layer], is_there ? kept_ + offset(layer) : nullptr};
  }

 protected:
  KILONET_DETAIL_KERNEL void keep(int layer, const void* output) noexcept {
    if (!keeps(layer)) return;
    __builtin_memcpy(kept_ + offset(layer), output,
                     static_cast<std::size_t>(Table::kLayers[layer].bytes()));
    if (layer >= reached_) reached_ = layer + 1;
  }

 private:
  static constexpr int offset(int layer) noexcept {
    return kOffsets[static_cast<std::size_t>(layer)];
  }

  int reached_ = 0;
  alignas(4) Byte kept_[kKeptBytes == 0 ? 1 : kKeptBytes] = {};
};

}  // namespace detail

/// The model copies the outputs of these layers, for kept().
template <int Layer, int... More>
struct KeepLayers {
  static constexpr detail::Role kRole = detail::Role::kKeeper;
  template <typename Graph>
  using Part = detail::Keeper<Graph, Layer, More...>;
};

struct KeepAllLayers {
  static constexpr detail::Role kRole = detail::Role::kKeeper;
  template <typename Graph>
  using Part = detail::Keeper<Graph>;
};

}  // namespace kilonet
