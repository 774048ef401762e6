// The application's buffers of samples, and their shapes.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "kilonet/compat/nnfw_settings.hpp"
#include "kilonet/model/status.hpp"

namespace kilonet::detail {

/// Samples lie back to back. Every element has 4 bytes.
struct NnfwSamples {
  const Byte* bytes = nullptr;
  std::int32_t count = 0;
  /// The calls of nnfw_train that came before it was set.
  std::uint64_t turn = 0;
};

template <std::size_t Inputs>
struct NnfwBuffers {
  NnfwSamples inputs[Inputs];
  NnfwSamples expected;
  Byte* output = nullptr;
  /// In samples.
  std::size_t output_room = 0;

  bool has_inputs() const noexcept {
    return all_inputs([](const NnfwSamples& input) { return input.count > 0; });
  }

  /// The samples to learn, or 0 if the buffers differ. Applications of onert-micro give the shape
  /// of one sample with a buffer of a whole batch, which another buffer then shows.
  std::int32_t count_to_learn(std::int32_t batch_size) const noexcept {
    std::int32_t most = expected.count;
    for (const NnfwSamples& input : inputs) most = greater(most, input.count);
    const auto agrees = [&](const NnfwSamples& samples) {
      return samples.count == most || (samples.count == 1 && most == batch_size);
    };
    return agrees(expected) && all_inputs(agrees) ? most : 0;
  }

  /// Whether the expected output belongs to the inputs. An input that was set alone after an
  /// nnfw_train is for inference, and may hold a single sample.
  bool is_labelled() const noexcept {
    return expected.count > 0 && all_inputs([&](const NnfwSamples& input) {
             return input.count == expected.count && input.turn <= expected.turn;
           });
  }

 private:
  template <typename Holds>
  bool all_inputs(Holds holds) const noexcept {
    for (const NnfwSamples& input : inputs) {
      if (!holds(input)) return false;
    }
    return true;
  }
};

inline std::size_t size_of(const nnfw_tensorinfo& info) noexcept {
  std::size_t size = 1;
  for (int axis = 0; axis < info.rank; ++axis) size *= static_cast<std::size_t>(info.dims[axis]);
  return size;
}

inline nnfw_tensorinfo batch_of(nnfw_tensorinfo sample, int count) noexcept {
  sample.dims[0] *= count;
  return sample;
}

/// How many samples `info` states, or 0 if it is of no such samples.
inline std::int32_t samples_in(const nnfw_tensorinfo& info,
                               const nnfw_tensorinfo& sample) noexcept {
  if (number_of(info.dtype) != number_of(sample.dtype) || info.rank != sample.rank) return 0;
  for (int axis = 1; axis < sample.rank; ++axis) {
    if (info.dims[axis] != sample.dims[axis]) return 0;
  }
  return info.dims[0] > 0 && info.dims[0] % sample.dims[0] == 0 ? info.dims[0] / sample.dims[0] : 0;
}

/// A fault changes nothing.
inline NnfwFault take_buffer(NnfwSamples given, const nnfw_tensorinfo* info,
                             const nnfw_tensorinfo& sample, NnfwSamples& taken) noexcept {
  if (reinterpret_cast<std::uintptr_t>(given.bytes) % 4 != 0)
    return "the buffer is not aligned to 4 bytes";
  const std::int32_t count = info == nullptr ? given.count : samples_in(*info, sample);
  if (count == 0 || count > given.count)
    return "the tensorinfo has another type or shape, or more samples than a batch";
  taken = {given.bytes, count, given.turn};
  return nullptr;
}

/// Returns whether the sample is finite.
template <std::size_t I, typename Trainer>
bool write_input(Trainer& trainer, const NnfwSamples& samples, std::size_t sample) noexcept {
  using In = typename Trainer::template Input<I>;
  constexpr std::size_t kBytes = 4 * std::size_t{In::kSize};
  const Byte* const bytes = samples.bytes + sample * kBytes;
  if constexpr (std::is_same_v<typename In::Raw, std::int32_t>) {
    std::memcpy(trainer.template input<I>().data(), bytes, kBytes);
    return true;
  } else {
    const Span<const float> values(reinterpret_cast<const float*>(bytes), In::kSize);
    for (const float value : values) {
      if (!is_usable(value)) return false;
    }
    return trainer.template set_input<I>(values.data()) == Status::kOk;
  }
}

template <typename Trainer, std::size_t... I>
bool write_inputs(Trainer& trainer, const NnfwSamples* inputs, std::size_t sample,
                  std::index_sequence<I...> /*inputs*/) noexcept {
  return (write_input<I>(trainer, inputs[I], sample) && ...);
}

}  // namespace kilonet::detail
