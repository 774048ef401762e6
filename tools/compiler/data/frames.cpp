#include "data/frames.hpp"

#include <fmt/format.h>

#include <cstring>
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
  if (array.type == name_of(input.type)) return {count, false, array.bytes};
  if (array.type == "float32") return {count, quantised, array.bytes};
  if (array.type == "float64") return {count, quantised, narrowed(array.bytes)};
  refuse("it holds {}, but the input {} takes {}; save real values as float32{}", array.type,
         literal(input.name), name_of(input.type),
         quantised ? fmt::format(", or raw ones as {}", name_of(input.type)) : "");
}

}  // namespace kilonet::compiler
