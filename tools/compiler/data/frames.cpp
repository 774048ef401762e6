#include "data/frames.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>
#include <vector>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename Iterator>
std::vector<std::size_t> without_ones(Iterator begin, Iterator end) {
  std::vector<std::size_t> sizes;
  for (; begin != end; ++begin) {
    if (*begin != 1) sizes.push_back(static_cast<std::size_t>(*begin));
  }
  return sizes;
}

std::string narrowed(const std::string& doubles) {
  std::string floats(doubles.size() / 2, '\0');
  for (std::size_t i = 0; i < doubles.size() / sizeof(double); ++i) {
    double wide = 0;
    std::memcpy(&wide, &doubles[i * sizeof wide], sizeof wide);
    const auto value = static_cast<float>(wide);
    std::memcpy(&floats[i * sizeof value], &value, sizeof value);
  }
  return floats;
}

/// NumPy's whole numbers have 64 bits unless told otherwise, so any width will do for indices.
std::string as_indices(const Array& array, Tensor input) {
  const bool is_signed = array.type[0] == 'i';
  const std::size_t width = std::stoul(array.type.substr(is_signed ? 3 : 4)) / 8;
  const std::size_t spare = 64 - 8 * width;
  Integers values;
  for (std::size_t at = 0; at < array.bytes.size(); at += width) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[at], width);
    const std::int64_t value = static_cast<std::int64_t>(bits << spare) >> spare;
    if (is_signed ? value != static_cast<std::int32_t>(value) : bits > INT32_MAX) {
      refuse("it holds {}, and the device computes with 32 bits; use smaller numbers",
             is_signed ? std::to_string(value) : std::to_string(bits));
    }
    values.push_back(is_signed ? value : static_cast<std::int64_t>(bits));
  }
  input.set_integers(values);
  return std::move(input.data).value();
}

}  // namespace

bool is_frame(const Tensor& input, const std::vector<std::size_t>& shape) {
  const std::vector<std::size_t> sizes = without_ones(shape.begin(), shape.end());
  return sizes == without_ones(input.shape.begin(), input.shape.end()) ||
         sizes == std::vector<std::size_t>{static_cast<std::size_t>(input.size())};
}

std::size_t count_frames(const Tensor& input, const std::vector<std::size_t>& shape) {
  if (!shape.empty() && is_frame(input, {shape.begin() + 1, shape.end()})) return shape[0];
  if (is_frame(input, shape)) return 1;
  refuse("its shape is ({}), but the input {} takes {}; give it one such frame to a row",
         fmt::join(shape, ", "), literal(input.name), to_string(input.shape));
}

Frames frames_for(const Tensor& input, const Array& array) {
  const std::size_t count = count_frames(input, array.shape);
  if (count == 0) refuse("it holds no frame; save at least one");
  const bool quantised = input.type != ElementType::kFloat32;
  if (input.is_index() && array.type[0] != 'f') return {count, false, as_indices(array, input)};
  if (array.type == name_of(input.type)) return {count, false, array.bytes};
  if (array.type == "float32") return {count, quantised, array.bytes};
  if (array.type == "float64") return {count, quantised, narrowed(array.bytes)};
  refuse("it holds {}, but the input {} takes {}; save real values as float32{}", array.type,
         literal(input.name), name_of(input.type),
         quantised ? fmt::format(", or raw ones as {}", name_of(input.type)) : "");
}

}  // namespace kilonet::compiler
