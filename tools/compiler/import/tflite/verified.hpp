// Safe access to the bytes of a .tflite or .circle file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/refusal.hpp"
#include "tflite_generated.h"

namespace kilonet::compiler {

/// Checks each field that the schema declares. The model has at least one subgraph.
const tflite::Model& verified_model(const std::string& bytes);

inline void require_undamaged(bool holds) {
  if (!holds) refuse("the file is damaged; export or copy it again");
}

inline flatbuffers::Verifier verifier_of(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

/// For the fields that the schema does not declare, which no verifier has seen.
inline const flatbuffers::Table& as_table(const void* table) {
  return *static_cast<const flatbuffers::Table*>(table);
}

/// The fields that a table's vtable has room for, present or not.
inline int field_count(const flatbuffers::Table& table) {
  return flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable()) / 2 - 2;
}

inline flatbuffers::voffset_t field_at(int index) {
  return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(index));
}

template <typename T>
std::string_view bytes_in(const flatbuffers::Vector<T>* numbers) {
  if (numbers == nullptr) return {};
  return {reinterpret_cast<const char*>(numbers->Data()), numbers->size() * sizeof(T)};
}

/// For an index that the file gives.
template <typename T>
const T& table_at(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables, std::uint32_t index) {
  require_undamaged(tables != nullptr && index < tables->size());
  return *tables->Get(index);
}

/// Within `file`, where it may also lie after the FlatBuffer. Buffer 0 is empty.
inline std::string_view buffer_data(std::string_view file, std::uint32_t index) {
  if (index == 0) return {};
  const tflite::Buffer& buffer = table_at(tflite::GetModel(file.data())->buffers(), index);
  if (buffer.offset() <= 1) return bytes_in(buffer.data());
  require_undamaged(buffer.offset() <= file.size() &&
                    buffer.size() <= file.size() - buffer.offset());
  return file.substr(buffer.offset(), buffer.size());
}

}  // namespace kilonet::compiler
