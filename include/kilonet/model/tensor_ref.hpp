// A tensor as foreign kernels take it: described at run time, and not copied.
#pragma once

#include <cstdint>

#include "kilonet/model/layer_info.hpp"
#include "kilonet/numeric/scale.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet {

inline constexpr int kMostAxes = 6;

/// A tensor's axes, from the outermost to the innermost. Those beyond its rank do not count.
struct AxisOrder {
  int axes[kMostAxes] = {0, 1, 2, 3, 4, 5};
};

/// Orders of weights, whose axes are output channels, height, width and input channels.
inline constexpr AxisOrder kOhwi = {};
inline constexpr AxisOrder kHwio = {{1, 2, 3, 0}};
inline constexpr AxisOrder kOihw = {{0, 3, 1, 2}};

/// real = scale(channel) * (raw - zero_point)
struct TensorRef {
  const void* data = nullptr;
  Element element = Element::kInt8;
  int rank = 0;
  int shape[kMostAxes] = {};
  /// In elements.
  int strides[kMostAxes] = {};
  std::int32_t zero_point = 0;
  /// What all channels' scales have in common. For a bias it is the input's scale.
  Scale factor = {};
  /// Null, or a further factor for each index of `channel_axis`. A bias has its weights'.
  const Scale* scales = nullptr;
  int channel_axis = 0;

  constexpr int size() const noexcept {
    int count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= shape[axis];
    return count;
  }
  /// Of its elements, without any gaps between them.
  constexpr int bytes() const noexcept { return size() * bytes_of(element); }

  /// Both factors are narrowed to `bits` before they meet. So with up to 15 bits, a bias's scale is
  /// just the product of the input's and the weights', as a kernel of that width sees them.
  constexpr Scale scale(int channel = 0, int bits = 31) const noexcept {
    return factor.narrowed(bits) * (scales == nullptr ? Scale{} : scales[channel].narrowed(bits));
  }

  /// In elements from `data`. Indices that are left out are 0.
  template <typename... Indices>
  constexpr int offset(Indices... indices) const noexcept {
    [[maybe_unused]] int axis = 0;
    int sum = 0;
    ((sum += indices * strides[axis++]), ...);
    return sum;
  }

  template <typename Raw, typename... Indices>
  Raw get(Indices... indices) const noexcept {
    return detail::load<Raw>(data, offset(indices...));
  }

  /// For an output.
  void* writable() const noexcept { return const_cast<void*>(data); }

  /// The same elements, where the new axis i is the old axis order.axes[i].
  constexpr TensorRef permuted(AxisOrder order) const noexcept {
    TensorRef result = *this;
    for (int axis = 0; axis < rank; ++axis) {
      result.shape[axis] = shape[order.axes[axis]];
      result.strides[axis] = strides[order.axes[axis]];
      if (order.axes[axis] == channel_axis) result.channel_axis = axis;
    }
    return result;
  }

  /// The elements with these indices along one axis.
  TensorRef sliced(int axis, Range indices) const noexcept {
    TensorRef result = *this;
    result.shape[axis] = indices.size();
    result.data =
        static_cast<const Byte*>(data) + indices.begin * strides[axis] * bytes_of(element);
    if (scales != nullptr && axis == channel_axis) result.scales += indices.begin;
    return result;
  }

  /// A tensor of the same shape, whose elements lie at `place` in this order with no gaps.
  constexpr TensorRef laid_out(const void* place, AxisOrder order = {}) const noexcept {
    TensorRef result = *this;
    result.data = place;
    for (int i = rank, stride = 1; i-- > 0; stride *= shape[order.axes[i]])
      result.strides[order.axes[i]] = stride;
    return result;
  }
};

}  // namespace kilonet
