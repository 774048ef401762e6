// A layer with its types erased, so that the code that exercises it is compiled once.
#pragma once

#include <cstdint>

#include "harness/buffer.hpp"
#include "harness/random.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet::test {

using detail::PlainRows;
using detail::Region;

/// The latest rows of a tensor: row y lies in slot y % slots.
template <typename Tensor>
struct RingRows {
  static constexpr bool kAdjacent = false;
  static constexpr int kRowBytes = Tensor::kBytes / Tensor::dim(0);

  const Byte* first_slot;
  int slots;

  const Byte* operator[](int row) const noexcept { return first_slot + row % slots * kRowBytes; }
};

/// How the values of a tensor are drawn.
enum class Texture {
  kUniform,
  kExtreme,   ///< The lowest and the highest value, mixed.
  kSmall,     ///< Near zero, where rounding decides most.
  kConstant,  ///< One of the two extremes throughout.
};
inline constexpr int kTextures = 4;

/// One set of data for a layer, and the result that the layer's formula gives for it.
struct Trial {
  Random random;
  Texture texture;
  Buffer constants;
  Buffer input;
  Buffer second_input;
  Buffer expected;
  double tolerance = 0;
};

struct Operand {
  int bytes = 0;
  int value_bytes = 1;
  int rows = 1;
  int lead = 0;  ///< Of an input: how far before it an overlapping output must start.
  double (*read)(const Byte* value) = nullptr;

  constexpr int row_bytes() const { return bytes / rows; }
};

/// The arguments of any entry point. Each takes those that it needs.
struct Call {
  const void* constants;
  const Byte* input;
  const Byte* second_input;
  Byte* output;
  Byte* workspace;  ///< Or the sums.
};

/// Computing a part of the output. What a layer lacks is null.
struct RegionEntries {
  int channels = 0;
  int block_channels = 0;
  int blocks = 0;
  void (*run)(const Call&, Region) = nullptr;
  void (*run_from_ring)(const Call&, Region, int slots) = nullptr;
  Range (*input_rows)(Range) = nullptr;
};

/// Taking the input a row at a time. Null if the layer cannot.
struct SumEntries {
  int bytes = 0;
  void (*begin)(const Call&) = nullptr;
  void (*add_row)(const Call&, int index) = nullptr;
  void (*finish)(const Call&) = nullptr;
};

struct Subject {
  const char* name;  ///< Spells out the layer's type.
  Operand input;
  Operand second_input;
  Operand output;
  int constants_bytes;
  int workspace_bytes;
  void (*prepare)(Trial&);
  void (*run)(const Call&);
  RegionEntries regions;
  SumEntries sums;
};

}  // namespace kilonet::test
