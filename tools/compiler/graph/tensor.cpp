#include "graph/tensor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename T>
std::vector<std::int64_t> widen(const std::string& bytes) {
  std::vector<std::int64_t> values(bytes.size() / sizeof(T));
  for (std::size_t i = 0; i < values.size(); ++i) {
    T value;
    std::memcpy(&value, bytes.data() + i * sizeof(T), sizeof(T));
    values[i] = value;
  }
  return values;
}

}  // namespace

std::string_view name_of(ElementType type) {
  constexpr std::string_view kNames[] = {"float32", "int8", "uint8", "int32", "int64"};
  return kNames[static_cast<int>(type)];
}

int bytes_of(ElementType type) {
  constexpr int kBytes[] = {4, 1, 1, 4, 8};
  return kBytes[static_cast<int>(type)];
}

int size_of(const Shape& shape) {
  // Leaves room in an int for the bytes of a tensor and of its workspace.
  constexpr std::int64_t kMostElements = 1 << 26;
  std::int64_t size = 1;
  for (const int dim : shape) {
    size *= dim;
    if (dim < 0)
      refuse("the shape {} has a negative size; export the model again", to_string(shape));
    if (size > kMostElements) {
      refuse("the shape {} has more than {} elements; use a smaller model", to_string(shape),
             with_commas(kMostElements));
    }
  }
  return static_cast<int>(size);
}

std::string to_string(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::to_string(fmt::join(shape, "x"));
}

std::size_t resolve_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    refuse("there is no axis {} in {} dimensions; export the model again", axis, rank);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::vector<std::int64_t> Tensor::integers() const {
  if (!data) refuse("{} is computed at run time; make it a constant", literal(name));
  switch (type) {
    case ElementType::kInt8:
      return widen<std::int8_t>(*data);
    case ElementType::kUint8:
      return widen<std::uint8_t>(*data);
    case ElementType::kInt32:
      return widen<std::int32_t>(*data);
    case ElementType::kInt64:
      return widen<std::int64_t>(*data);
    case ElementType::kFloat32:
      break;
  }
  refuse("{} holds floats where integers belong; export the model again", literal(name));
}

void Tensor::set_integers(const std::vector<std::int64_t>& values) {
  data.emplace();
  for (const std::int64_t value : values) {
    data->append(reinterpret_cast<const char*>(&value), static_cast<std::size_t>(bytes_of(type)));
  }
}

}  // namespace kilonet::compiler
