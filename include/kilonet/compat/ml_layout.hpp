// What the compiler and the Cy_ML engine agree on: the two blobs, and the sizes of memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail {

/// The COMPONENT_ML_* formats.
enum class MlFormat { kFloat32, kInt16x16, kInt16x8, kInt8x8 };
inline constexpr int kMlFormatCount = 4;

/// 64-bit FNV-1a. Each step is a bijection, so a fault within one byte always shows.
inline std::uint64_t checksum_of(const void* bytes, std::size_t count,
                                 std::uint64_t seed = 0) noexcept {
  std::uint64_t sum = 0xCBF2'9CE4'8422'2325 ^ seed;
  for (std::size_t i = 0; i < count; ++i)
    sum = (sum ^ static_cast<const Byte*>(bytes)[i]) * 0x100'0000'01B3;
  return sum;
}

/// The parameter blob, the same for all formats.
struct MlParameters {
  /// "KML1". Another layout gets another digit.
  static constexpr std::uint32_t kSignature = 0x314C'4D4B;

  struct OfFormat {
    std::uint64_t structure_hash;
    /// Of the model's constants, seeded with the structure hash.
    std::uint64_t weights_checksum;
  };

  std::uint32_t signature;
  std::uint32_t tool_version;
  /// The time steps of a window, or 0 if no state carries.
  std::int64_t window;
  std::uint64_t model_hash;
  OfFormat formats[kMlFormatCount];
  std::uint64_t checksum;

  std::uint64_t due_checksum() const noexcept {
    return checksum_of(this, offsetof(MlParameters, checksum));
  }
};

/// A weight blob is its checksum, then the constants. Init is given no size, so it tells the blob
/// of another model by this start, and does not read past its end.
inline constexpr std::size_t kMlWeightsOffset = sizeof(std::uint64_t);

/// The caller's memory may start anywhere, and the engine skips to an aligned address.
constexpr int ml_scratch_bytes(int planned) noexcept { return planned + kScratchAlignment - 1; }

}  // namespace kilonet::detail

// What generated sources name.
namespace kilonet::compat {

using detail::MlFormat;

}  // namespace kilonet::compat
