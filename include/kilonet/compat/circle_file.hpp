// The tables of a .circle or .tflite file that training needs.
#pragma once

#include <initializer_list>

#include "kilonet/compat/flat_file.hpp"
#include "kilonet/numeric/crc.hpp"
#include "kilonet/numeric/rounding.hpp"
#include "kilonet/tensor/views.hpp"

namespace kilonet::detail {

/// The places of fields in the schema's tables.
namespace slot {
enum OfModel { kVersion, kCodes, kSubgraphs, kBuffers = 4, kMetadata = 6 };
enum OfCode { kSmallKind, kKind = 3 };
enum OfSubgraph { kTensors, kInputs, kOutputs, kOperators };
enum OfOperator { kCode, kOptionsType = 3, kOptions };
enum OfTensor { kShape, kType, kBuffer, kQuantisation = 4, kIsVariable };
enum OfQuantisation { kScales = 2, kZeroPoints, kAxis = 6 };
enum OfBuffer { kData, kOuterOffset, kOuterSize };
enum OfMetadata { kName, kContent };
}  // namespace slot

class CircleFile : public FlatFile {
 public:
  explicit CircleFile(std::FILE* file) noexcept : FlatFile(file) {
    require(is_identified_as("CIR0") || is_identified_as("TFL3"));
  }

  Position subgraph() noexcept { return item(vector(root(), slot::kSubgraphs), 0); }
  Vector tensors() noexcept { return vector(subgraph(), slot::kTensors); }
  Vector operators() noexcept { return vector(subgraph(), slot::kOperators); }
  Vector buffers() noexcept { return vector(root(), slot::kBuffers); }

  std::uint32_t buffer_of(std::uint32_t tensor) noexcept {
    return scalar<std::uint32_t>(item(tensors(), tensor), slot::kBuffer);
  }

  /// The data may also lie after the FlatBuffer.
  Vector bytes_of(std::uint32_t buffer) noexcept {
    if (buffer == 0) return {};
    const Position table = item(buffers(), buffer);
    const auto offset = scalar<std::uint64_t>(table, slot::kOuterOffset);
    const auto bytes = scalar<std::uint64_t>(table, slot::kOuterSize);
    if (offset <= 1) return vector(table, slot::kData, 1);
    if (!require(offset <= size() && bytes <= size() - offset)) return {};
    return {static_cast<Position>(offset), static_cast<std::uint32_t>(bytes)};
  }

  Vector data_of(std::uint32_t tensor) noexcept { return bytes_of(buffer_of(tensor)); }

  /// How often an operator takes it.
  std::uint32_t readers_of(std::uint32_t tensor) noexcept {
    const Vector all = operators();
    std::uint32_t readers = 0;
    for (std::uint32_t i = 0; i < all.count; ++i)
      readers += count_in(vector(item(all, i), slot::kInputs), tensor);
    return readers;
  }

  /// Of what the model computes, but for the values of `trained` tensors. Names, metadata and the
  /// order of the file's bytes do not count. The compiler's import/tflite/circle.cpp computes the
  /// same.
  std::uint32_t fingerprint(Span<const std::uint32_t> trained) noexcept {
    crc_ = 0;
    for (const int ports : {slot::kInputs, slot::kOutputs}) mix(vector(subgraph(), ports), 4);
    for (std::uint32_t i = 0; i < operators().count; ++i) mix_operator(item(operators(), i));
    for (std::uint32_t i = 0; i < tensors().count; ++i) {
      bool is_trained = false;
      for (const std::uint32_t index : trained) is_trained = is_trained || index == i;
      mix_format(item(tensors(), i));
      const Vector data = data_of(i);
      is_trained ? mix(data.count) : mix(data, 1);
    }
    return crc_;
  }

 private:
  void mix(std::uint32_t value) noexcept { crc_ = crc32(&value, sizeof value, crc_); }

  void mix(Vector items, std::uint32_t item_bytes) noexcept {
    mix(items.count);
    in_pieces({items.first, items.count * item_bytes},
              [&](const void* piece, std::size_t bytes) { crc_ = crc32(piece, bytes, crc_); });
  }

  void mix_format(Position tensor) noexcept {
    mix(vector(tensor, slot::kShape), 4);
    mix(scalar<std::uint8_t>(tensor, slot::kType));
    mix(scalar<std::uint8_t>(tensor, slot::kIsVariable));
    const Position quantisation = child(tensor, slot::kQuantisation);
    mix(vector(quantisation, slot::kScales), 4);
    mix(vector(quantisation, slot::kZeroPoints, 8), 8);
    mix(scalar<std::uint32_t>(quantisation, slot::kAxis));
  }

  void mix_operator(Position table) noexcept {
    const Position code =
        item(vector(root(), slot::kCodes), scalar<std::uint32_t>(table, slot::kCode));
    const auto small_kind = scalar<std::uint8_t>(code, slot::kSmallKind);
    const bool is_elsewhere = small_kind == 0 || small_kind == 127;
    mix(is_elsewhere ? scalar<std::uint32_t>(code, slot::kKind) & 255 : small_kind);
    for (const int ports : {slot::kInputs, slot::kOutputs}) mix(vector(table, ports), 4);
    // These hold a vector, which says no more than the output's shape.
    constexpr std::uint8_t kReshapeOptions = 17;
    constexpr std::uint8_t kSqueezeOptions = 30;
    const auto type = scalar<std::uint8_t>(table, slot::kOptionsType);
    if (type != kReshapeOptions && type != kSqueezeOptions)
      mix_scalars(child(table, slot::kOptions));
  }

  /// With no schema, a field reaches to the next one; the padding between them is zero.
  void mix_scalars(Position table) noexcept {
    if (!require(slot_count(table) <= 64)) return;
    for (int index = 0; index < slot_count(table); ++index) {
      const Position start = field(table, index);
      if (start == 0) continue;
      Position end = lesser(start + 4, end_of(table));
      for (int other = 0; other < slot_count(table); ++other) {
        if (const Position next = field(table, other); next > start) end = lesser(end, next);
      }
      std::uint32_t value = 0;
      if (!require(end > start) || !read(start, &value, end - start) || value == 0) continue;
      mix(static_cast<std::uint32_t>(index));
      mix(value);
    }
  }

  std::uint32_t crc_ = 0;
};

}  // namespace kilonet::detail
