#include "data/frames.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

/// NumPy's whole numbers have 64 bits unless told otherwise, so any width will do for indices.
std::string as_indices(const Array& array, Tensor input) {
  const bool is_signed = array.type[0] == 'i';
  const std::size_t width = array.element_bytes();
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

Frames frames_for(const Tensor& input, const Array& array, Meaning meaning) {
  const std::size_t count = count_frames(input, array.shape);
  if (count == 0) refuse("it holds no frame; save at least one");
  const bool has_floats = array.type[0] == 'f';
  if (input.is_index() && !has_floats) return {count, false, as_indices(array, input)};
  if (meaning != Meaning::kReal && array.type == name_of(input.type))
    return {count, false, array.bytes};
  const Floats values = array.floats();
  if (meaning == Meaning::kRaw && !input.is_float())
    return {count, false, with_raw_values(input, values).data.value()};
  if (meaning == Meaning::kByType && !has_floats) {
    refuse("it holds {}, but the input {} takes {}; save real values as float32, or add --raw",
           array.type, literal(input.name), name_of(input.type));
  }
  return {count, !input.is_float(),
          std::string(reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size())};
}

void require_integer_input(const Graph& graph) {
  const auto is_float = [&](TensorId id) { return graph.tensors[id].is_float(); };
  if (std::all_of(graph.inputs.begin(), graph.inputs.end(), is_float))
    refuse("the model's inputs are floats, which have no raw values; drop --raw");
}

Tensor with_raw_values(Tensor input, const Floats& values) {
  const Bounds<std::int32_t> limits = limits_of(input.type);
  Integers raw;
  raw.reserve(values.size());
  for (const float given : values) {
    const auto value = static_cast<double>(given);
    if (value != std::floor(value) || value < limits.low || value > limits.high) {
      refuse(
          "it holds {:g}, but raw values of the input {} are whole numbers from {} to {}; drop "
          "--raw if it holds real values",
          value, literal(input.name), limits.low, limits.high);
    }
    raw.push_back(static_cast<std::int64_t>(value));
  }
  input.set_integers(raw);
  return input;
}

}  // namespace kilonet::compiler
