// The application's buffers of samples, and their shapes.
#pragma once

#include "kilonet/compat/nnfw_settings.hpp"

namespace kilonet::detail {

/// Samples lie back to back. Every element has 4 bytes.
struct NnfwSamples {
  const Byte* bytes = nullptr;
  std::int32_t count = 0;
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
  taken = {given.bytes, count};
  return nullptr;
}

}  // namespace kilonet::detail
