#include "import/tflite/packed.hpp"

#include <algorithm>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

void require_sound(bool is_sound) {
  if (!is_sound) refuse("its sparse form contradicts its shape or its data; the file is damaged");
}

template <typename Vector>
std::vector<int> numbers_in(const void* table) {
  const auto values = items(static_cast<const Vector*>(table)->values());
  return {values.begin(), values.end()};
}

std::vector<int> numbers_of(tflite::IndexVector type, const void* table) {
  require_sound(table != nullptr);
  if (type == tflite::IndexVector::Uint8Vector) return numbers_in<tflite::Uint8Vector>(table);
  if (type == tflite::IndexVector::Uint16Vector) return numbers_in<tflite::Uint16Vector>(table);
  require_sound(type == tflite::IndexVector::Int32Vector);
  return numbers_in<tflite::Int32Vector>(table);
}

/// The tensor's axes count blocks, and those within a block follow them.
Walk blocks_of(const Shape& shape, const tflite::Sparsity& sparsity) {
  const std::vector<int> order = items(sparsity.order());
  const Axes block_axes = items(sparsity.block_axes());
  const Axes all = axes_between(0, static_cast<int>(shape.size() + block_axes.size()));
  require_sound(all.size() <= 16 && items(sparsity.levels()).size() == all.size() &&
                std::is_permutation(all.begin(), all.end(), order.begin(), order.end()));
  Walk walk = {shape, strides_of(shape)};
  for (const int axis : block_axes) {
    const int size = sparsity.levels()->Get(inverse(order)[walk.shape.size()])->dense_size();
    require_sound(static_cast<std::size_t>(axis) < shape.size() && size > 0 &&
                  walk.shape[axis] % size == 0);
    walk.shape.push_back(size);
    walk.strides.push_back(walk.strides[axis]);
    walk.shape[axis] /= size;
    walk.strides[axis] *= size;
  }
  return {permuted(walk.shape, order), permuted(walk.strides, order)};
}

/// Takes the places of one level's entries to those of the next. A sparse level lists, for each
/// entry, a segment of rising indices.
std::vector<int> descend(const std::vector<int>& places, const tflite::Level& level, int size,
                         int stride) {
  std::vector<int> next;
  if (!level.is_sparse()) {
    require_sound(level.dense_size() == size);
    for (const int place : places) {
      for (int index = 0; index < size; ++index) next.push_back(place + index * stride);
    }
    return next;
  }
  const std::vector<int> segments = numbers_of(level.segments_type(), level.segments());
  const std::vector<int> indices = numbers_of(level.indices_type(), level.indices());
  require_sound(segments.size() == places.size() + 1 && segments[0] == 0 &&
                std::is_sorted(segments.begin(), segments.end()) &&
                static_cast<std::size_t>(segments.back()) == indices.size());
  for (std::size_t entry = 0; entry < places.size(); ++entry) {
    for (int at = segments[entry], last = -1; at < segments[entry + 1]; last = indices[at++]) {
      require_sound(indices[at] > last && indices[at] < size);
      next.push_back(places[entry] + indices[at] * stride);
    }
  }
  return next;
}

}  // namespace

std::string from_nibbles(const std::string& bytes, int count) {
  if (bytes.size() != static_cast<std::size_t>(detail::divide_up(count, 2)))
    refuse("it has {} bytes for {} values of 4 bits; the file is damaged", bytes.size(), count);
  std::string values;
  for (int i = 0; i < count; ++i)
    values.push_back(static_cast<char>(((bytes[i / 2] >> i % 2 * 4 & 15) ^ 8) - 8));
  return values;
}

std::string densified(const std::string& bytes, const tflite::Tensor& source, int width) {
  const Shape shape = items(source.shape());
  const auto count = static_cast<std::size_t>(size_of(shape));
  require_sound(count > 0);
  const Walk walk = blocks_of(shape, *source.sparsity());
  std::vector<int> places = {0};
  std::size_t axis = 0;
  for (const tflite::Level* level : items(source.sparsity()->levels())) {
    places = descend(places, *level, walk.shape[axis], walk.strides[axis]);
    ++axis;
  }
  const auto each = static_cast<std::size_t>(width);
  require_sound(bytes.size() == places.size() * each);
  std::string dense(count * each, '\0');
  for (std::size_t i = 0; i < places.size(); ++i)
    dense.replace(places[i] * each, each, bytes, i * each, each);
  return dense;
}

}  // namespace kilonet::compiler
