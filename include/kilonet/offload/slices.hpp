// Runs a kernel whose operands must lie in a small, fast memory.
#pragma once

#include <cstddef>

#include "kilonet/offload/slice_plan.hpp"
#include "kilonet/offload/transfer.hpp"

namespace kilonet {

struct FastMemory {
  /// Aligned to 4. Only the copy policy and the kernel touch it.
  Span<Byte> bytes;
  /// How the kernel wants the weights to lie.
  AxisOrder weight_order = kOhwi;
  /// As for copy_in().
  Span<Byte> staging = {};
};

namespace detail {

template <typename Copy>
class Slicer {
 public:
  Slicer(const OpenLayer& layer, const FastMemory& fast, Copy& copy, SliceSize size) noexcept
      : layer_(layer), fast_(fast), copy_(copy), map_(map_slice(layer, size)), slice_(layer) {
    slice_.inputs = {inputs_, layer.inputs.size()};
    slice_.outputs = {&output_, 1};
  }

  /// Brings in the constants of these output channels.
  void choose_channels(Range channels) noexcept {
    channels_ = channels;
    if (!mixes_channels(layer_)) band_ = kNoBand;
    Span<const Multiplier> multipliers = layer_.multipliers;
    if (layer_.has_weights()) {
      inputs_[1] = bring(layer_.weights().sliced(0, channels), map_.second, fast_.weight_order);
      inputs_[2] = bring(layer_.bias().sliced(0, channels), map_.bias);
    }
    if (multipliers.size() == 0) return;
    if (layer_.has_weights())
      multipliers = {&multipliers[0] + channels.begin, static_cast<std::size_t>(channels.size())};
    copy_.copy_in(at(map_.multipliers), reinterpret_cast<const Byte*>(multipliers.data()),
                  multipliers.size() * sizeof(Multiplier));
    slice_.multipliers = {static_cast<const Multiplier*>(static_cast<void*>(at(map_.multipliers))),
                          multipliers.size()};
  }

  /// Computes these output rows of the chosen channels.
  template <typename Kernel>
  Status run(Range rows, Kernel& kernel) noexcept {
    bring_band(layer_.rows.reach(rows, layer_.input().shape[0]));
    slice_.rows.padding = band_.begin - layer_.rows.origin(rows.begin);
    const TensorRef result = layer_.output().sliced(0, rows).sliced(2, channels_);
    output_ = result.laid_out(at(map_.output));
    note(copy_.finish());
    if (status_ == Status::kOk) status_ = kernel(static_cast<const OpenLayer&>(slice_));
    if (status_ != Status::kOk) return status_;
    copy_out(copy_, result, at(map_.output));
    return copy_.finish();
  }

 private:
  static constexpr Range kNoBand = {-1, -1};

  Byte* at(int offset) const noexcept { return fast_.bytes.data() + offset; }

  void note(Status status) noexcept {
    if (status_ == Status::kOk) status_ = status;
  }

  TensorRef bring(const TensorRef& tensor, int offset, AxisOrder order = {}) noexcept {
    if (status_ == Status::kOk)
      status_ = copy_in(copy_, at(offset), tensor.permuted(order), fast_.staging);
    return tensor.laid_out(at(offset), order);
  }

  void bring_band(Range band) noexcept {
    if (band.begin == band_.begin && band.end == band_.end) return;
    band_ = band;
    const int granule = channel_granule(layer_);
    const Range read = mixes_channels(layer_)
                           ? Range{0, layer_.input().shape[2]}
                           : Range{channels_.begin / granule, channels_.end / granule};
    inputs_[0] = bring(layer_.input().sliced(0, band).sliced(2, read), 0);
    if (layer_.kind == Operator::kAdd)
      inputs_[1] = bring(layer_.input(1).sliced(0, band).sliced(2, read), map_.second);
  }

  const OpenLayer& layer_;
  const FastMemory& fast_;
  Copy& copy_;
  SliceMap map_;
  OpenLayer slice_;
  TensorRef inputs_[3];
  TensorRef output_;
  Range channels_ = {};
  /// The input rows that lie in the fast memory.
  Range band_ = kNoBand;
  Status status_ = Status::kOk;
};

}  // namespace detail

/// Calls `Status kernel(const OpenLayer& slice)` for slices that together make up the layer. Each
/// is a layer in its own right, with its tensors and multipliers in `fast`. It stops at a failure.
template <typename Copy, typename Kernel>
BufferStatus run_in_slices(const OpenLayer& layer, const FastMemory& fast, Copy&& copy,
                           Kernel&& kernel) noexcept {
  const SliceSize size = plan_slices(layer, fast.bytes.size());
  if (size.rows == 0) return {Status::kTooSmall, least_fast_bytes(layer)};
  if (reinterpret_cast<std::uintptr_t>(fast.bytes.data()) % 4 != 0) return {Status::kMisaligned};
  detail::Slicer slicer(layer, fast, copy, size);
  const int height = layer.output().shape[0];
  const int channels = layer.output().shape[2];
  for (int channel = 0; channel < channels; channel += size.channels) {
    slicer.choose_channels({channel, detail::lesser(channel + size.channels, channels)});
    for (int row = 0; row < height; row += size.rows) {
      const Status status = slicer.run({row, detail::lesser(row + size.rows, height)}, kernel);
      if (status != Status::kOk) return {status};
    }
  }
  return {};
}

}  // namespace kilonet
