// What `--emit nnfw` tells of a model, and how its trained tensors lie in the model's file.
#pragma once

#include <cstdint>

#include "kilonet/compat/circle_file.hpp"
#include "kilonet/compat/onert-micro.h"
#include "kilonet/tensor/memory.hpp"
#include "kilonet/train/options.hpp"

namespace kilonet::detail {

/// A file has a tensor as [channels][inputs], and a trainer as [inputs][channels].
struct NnfwBinding {
  /// Among the trainer's values.
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t channels;

  constexpr std::uint32_t place_of(std::uint32_t in_file) const noexcept {
    const std::uint32_t inputs = count / channels;
    return first + in_file % inputs * channels + in_file / inputs;
  }
};

/// An operator with weights. It is listed again for each other one whose tensors it shares.
struct NnfwLayer {
  static constexpr std::uint32_t kFrozen = ~std::uint32_t{0};

  std::uint32_t index;
  /// The operator that the trainer lists the tensors under, or kFrozen.
  std::uint32_t owner;
};

/// The settings that the command line gave, which a file's metadata does not change.
struct NnfwFixed {
  bool optimiser;
  bool loss;
  bool reduction;
  bool batch_size;
  bool learning_rate;
};

struct NnfwModel {
  std::uint32_t fingerprint;
  std::uint32_t operator_count;
  /// The trained ones, by their indices in the file. Each has a binding.
  Span<const std::uint32_t> tensors;
  const NnfwBinding* bindings;
  Span<const NnfwLayer> layers;
  /// Of one sample: the inputs, and then the output.
  const nnfw_tensorinfo* ports;
  /// For a file with no metadata.
  TrainOptions options;
  NnfwFixed fixed;

  bool is_in(CircleFile& file) const noexcept {
    return file.fingerprint(tensors) == fingerprint && file.is_sound();
  }

  bool trains(std::uint32_t tensor) const noexcept {
    for (const std::uint32_t own : tensors) {
      if (own == tensor) return true;
    }
    return false;
  }

  /// Reads trained tensor `i` into an array of the trainer's. Returns whether it is all usable.
  bool read_tensor(std::size_t i, FlatFile& file, FlatFile::Position at,
                   float* values) const noexcept {
    return all_floats(file, {at, 4 * bindings[i].count}, [&](std::uint32_t index, float value) {
      values[bindings[i].place_of(index)] = value;
      return is_usable(value);
    });
  }

  bool read_weights(CircleFile& file, float* values) const noexcept {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (!read_tensor(i, file, file.data_of(tensors[i]).first, values)) return false;
    }
    return true;
  }

  void write_tensor(std::size_t i, const float* values, std::FILE* to) const noexcept {
    for (std::uint32_t index = 0; index < bindings[i].count; ++index)
      std::fwrite(&values[bindings[i].place_of(index)], sizeof(float), 1, to);
  }

  /// Whether all can be read, and `holds` for the index and the value of each.
  template <typename Holds>
  static bool all_floats(FlatFile& file, FlatFile::Vector bytes, Holds holds) noexcept {
    bool all = true;
    std::uint32_t index = 0;
    file.in_pieces(bytes, [&](const void* piece, std::size_t size) {
      for (int i = 0; all && i < static_cast<int>(size / 4); ++i)
        all = holds(index++, load<float>(piece, i));
    });
    return all && file.is_sound();
  }
};

/// Of an enumeration that comes from C, where it may hold any value.
template <typename Enumeration>
std::uint32_t number_of(const Enumeration& value) noexcept {
  return static_cast<std::uint32_t>(load<std::underlying_type_t<Enumeration>>(&value));
}

}  // namespace kilonet::detail

// What generated sources name.
namespace kilonet::compat {

using detail::NnfwBinding;
using detail::NnfwLayer;
using detail::NnfwModel;

}  // namespace kilonet::compat
