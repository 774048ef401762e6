#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/layer_info.hpp"
#include "kilonet/model/status.hpp"

namespace kilonet {

/// A view of a layer's output. An element's index is that of the source model.
struct LayerOutput {
  /// Of the layer, in the order of running.
  int index;
  const LayerInfo& info;
  /// The info.bytes() bytes in Kilonet's own order, or null if there are none.
  const void* stored;

  explicit operator bool() const noexcept { return stored != nullptr; }

  /// The integer of an element, or the bits of a float.
  std::int32_t raw(int element) const noexcept {
    const int place = info.place_of(element);
    if (info.element == Element::kInt8) return detail::load<std::int8_t>(stored, place);
    if (info.element == Element::kUint8) return detail::load<std::uint8_t>(stored, place);
    if (info.element == Element::kInt16) return detail::load<std::int16_t>(stored, place);
    if (info.element == Element::kInt64) return detail::load<std::int32_t>(stored, 2 * place);
    return detail::load<std::int32_t>(stored, place);
  }

  /// An element as a real value. It is NaN under kUnknownScale.
  float value(int element) const noexcept {
    if (info.element == Element::kFloat32)
      return detail::load<float>(stored, info.place_of(element));
    return detail::dequantise(raw(element), info.quantisation);
  }

  /// Writes all raw elements in the source's order, unless there are none or `size` is too small.
  BufferStatus copy_to(void* buffer, std::size_t size) const noexcept {
    const auto needed = static_cast<std::size_t>(info.bytes());
    if (stored == nullptr) return {Status::kNoRun};
    if (buffer == nullptr || size < needed) return {Status::kTooSmall, needed};
    const int width = bytes_of(info.element);
    auto* to = static_cast<Byte*>(buffer);
    for (int element = 0; element < info.size; ++element) {
      const Byte* from = static_cast<const Byte*>(stored) + info.place_of(element) * width;
      for (int i = 0; i < width; ++i) *to++ = from[i];
    }
    return {};
  }
};

}  // namespace kilonet
