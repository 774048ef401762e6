#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/signal/stream.hpp"

namespace kilonet::signal {
namespace detail {

/// The size of the last axis that has more than one index.
template <typename Tensor>
constexpr int innermost_size() noexcept {
  int size = 1;
  for (const int dim : Tensor::kShape) size = dim > 1 ? dim : size;
  return size;
}

template <typename Model, typename = void>
inline constexpr bool kMayChangeScales = false;
template <typename Model>
inline constexpr bool kMayChangeScales<Model, std::enable_if_t<Model::kUpdatable>> = true;

}  // namespace detail

/// Keeps the latest columns, as many as fill `Input`: a model's Input<I>, or a Tensor of Float32.
template <const Settings& S, typename Input, typename Arithmetic = Float>
class Spectrogram {
  using Format = typename Input::Format;
  using Raw = typename Input::Raw;
  using Value = typename detail::Math<Arithmetic>::Value;

 public:
  static constexpr int kFrames = Input::kSize / S.values();
  static_assert(
      kFrames * S.values() == Input::kSize &&
          (kFrames == 1 || S.values() == 1 || detail::innermost_size<Input>() == Input::kSize ||
           detail::innermost_size<Input>() == (S.time_last ? kFrames : S.values())),
      "kilonet::signal::Spectrogram: the input is not frames by values; give the settings "
      "the bands that the model was trained on, and time_last if it takes values by frames");

  /// Returns the count of new columns.
  int push(const std::int16_t* samples, std::size_t count) noexcept {
    int added = 0;
    analyser_.push(samples, count, [&](const Value* bands) { add(bands, added); });
    return added;
  }

  /// Adds the columns that reach into the padding after a recording. Further samples start another.
  int finish() noexcept {
    int added = 0;
    analyser_.finish([&](const Value* bands) { add(bands, added); });
    return added;
  }

  void reset() noexcept {
    analyser_.reset();
    next_ = 0;
    is_full_ = false;
  }

  /// Writes the columns from the oldest on. False, with nothing written, while it has too few.
  template <typename Raws>
  bool write(Raws&& buffer) const noexcept {
    Raw* const raw = kilonet::detail::at_least<Input::kSize, Raw>(buffer);
    if (!is_full_) return false;
    const Value least = least_logarithm();
    for (int frame = 0; frame < kFrames; ++frame) {
      const Kept* const kept = ring_[(next_ + frame) % kFrames];
      const int first = frame * (S.time_last ? 1 : S.values());
      if constexpr (kHasRange) {
        Value bands[kKept];
        for (std::size_t i = 0; i < kKept; ++i) bands[i] = kilonet::detail::greater(kept[i], least);
        write_column(bands, raw, first);
      } else if constexpr (kKeepsBands) {
        write_column(kept, raw, first);
      } else {
        for (int i = 0; i < S.values(); ++i)
          kilonet::detail::store(raw, first + i * kStride, kept[i]);
      }
    }
    return true;
  }

  template <std::size_t I = 0, typename Model>
  bool write_to(Model& model) const noexcept {
    static_assert(
        std::is_same_v<typename Model::template Input<I>, Input>,
        "kilonet::signal::Spectrogram: it was made for another input; name this model's Input<I>");
    static_assert(!detail::kMayChangeScales<Model> || std::is_same_v<Format, Float32>,
                  "kilonet::signal::Spectrogram: an update may change this input's scale; keep a "
                  "Tensor of Float32, write() it to floats, and give those to set_input()");
    return write(model.template input<I>().data());
  }

 private:
  static constexpr int kStride = S.time_last ? kFrames : 1;
  static constexpr bool kHasRange = S.range != 0;
  /// A range is applied before the DCT, and depends on all columns. Own scales may depend on a
  /// column's place. With neither, the columns are kept in the input's own format.
  static constexpr bool kKeepsBands = kHasRange || kHasOwnScales<Input>;
  using Kept = std::conditional_t<kKeepsBands, Value, Raw>;
  static constexpr auto kKept = static_cast<std::size_t>(kKeepsBands ? S.bands : S.values());

  KILONET_DETAIL_INLINE static constexpr Quantisation quantisation() noexcept {
    if constexpr (std::is_same_v<Format, Float32>) {
      return {1, 0};
    } else {
      return {Input::kScale, Input::kZeroPoint};
    }
  }

  KILONET_DETAIL_INLINE static void write_column(const Value* bands, Raw* raw, int first) noexcept {
    const Column<S, Arithmetic> column(bands);
    if constexpr (kHasOwnScales<Input>) {
      const auto conversion_of = [first](std::size_t i) {
        return kilonet::detail::conversion_at<Input>(Input::kConversions,
                                                     static_cast<std::size_t>(first) + i * kStride);
      };
      column.template write_each<Format>(raw + first, conversion_of, kStride);
    } else {
      column.template write<Format>(raw + first, quantisation(), kStride);
    }
  }

  KILONET_DETAIL_KERNEL void add(const Value* bands, int& added) noexcept {
    if constexpr (kKeepsBands) {
      for (std::size_t i = 0; i < kKept; ++i) ring_[next_][i] = bands[i];
    } else {
      Column<S, Arithmetic>(bands).template write<Format>(ring_[next_], quantisation());
    }
    next_ = (next_ + 1) % kFrames;
    is_full_ = is_full_ || next_ == 0;
    ++added;
  }

  Value least_logarithm() const noexcept {
    if constexpr (kHasRange) {
      constexpr Value kRange =
          detail::Math<Arithmetic>::from_real(S.decibels ? S.range : S.range * detail::kLn10 / 10);
      Value greatest = ring_[0][0];
      for (const auto& column : ring_) {
        for (const Value value : column) greatest = kilonet::detail::greater(greatest, value);
      }
      return greatest - kRange;
    }
    return 0;
  }

  detail::Analyser<S, Arithmetic> analyser_;
  Kept ring_[static_cast<std::size_t>(kFrames)][kKept] = {};
  int next_ = 0;
  bool is_full_ = false;
};

}  // namespace kilonet::signal
