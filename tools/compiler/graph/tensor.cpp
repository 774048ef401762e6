#include "graph/tensor.hpp"

#include <cmath>
#include <numeric>

#include "kilonet/numeric/real.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename T>
Integers widen(const std::string& bytes) {
  const std::vector<T> values = elements_of<T>(bytes);
  return {values.begin(), values.end()};
}

const std::string& data_of(const Tensor& tensor) {
  if (!tensor.data) {
    refuse("it is supported only where {} is known before the model runs; make that a constant",
           literal(tensor.name));
  }
  return *tensor.data;
}

}  // namespace

Cadence Cadence::joined_with(Cadence other) const {
  return {std::max(first, other.first), to_int(std::lcm<std::int64_t>(period, other.period))};
}

std::string_view name_of(ElementType type) {
  switch (type) {
    case ElementType::kFloat32:
      return "float32";
    case ElementType::kInt8:
      return "int8";
    case ElementType::kUint8:
      return "uint8";
    case ElementType::kInt16:
      return "int16";
    case ElementType::kInt32:
      return "int32";
    case ElementType::kInt64:
      break;
  }
  return "int64";
}

int bytes_of(ElementType type) {
  switch (type) {
    case ElementType::kInt8:
    case ElementType::kUint8:
      return 1;
    case ElementType::kInt16:
      return 2;
    case ElementType::kFloat32:
    case ElementType::kInt32:
      return 4;
    case ElementType::kInt64:
      break;
  }
  return 8;
}

Bounds<std::int32_t> limits_of(ElementType type) {
  if (type == ElementType::kUint8) return {0, UINT8_MAX};
  const std::int32_t high = INT32_MAX >> (32 - 8 * std::min(bytes_of(type), 4));
  return {-high - 1, high};
}

Integers Tensor::integers() const {
  const std::string& bytes = data_of(*this);
  switch (type) {
    case ElementType::kInt8:
      return widen<std::int8_t>(bytes);
    case ElementType::kUint8:
      return widen<std::uint8_t>(bytes);
    case ElementType::kInt16:
      return widen<std::int16_t>(bytes);
    case ElementType::kInt32:
      return widen<std::int32_t>(bytes);
    case ElementType::kInt64:
      return widen<std::int64_t>(bytes);
    case ElementType::kFloat32:
      break;
  }
  refuse("{} holds floats where integers belong; export the model again", literal(name));
}

void Tensor::set_integers(const Integers& values) {
  origin.reset();
  data.emplace();
  for (const std::int64_t value : values) {
    data->append(reinterpret_cast<const char*>(&value), bytes_of(type));
  }
}

Floats Tensor::floats() const {
  if (is_float()) return elements_of<float>(data_of(*this));
  const Floats scales = scaling.scales.empty() ? Floats{1} : scaling.scales;
  std::size_t run = 1;
  if (scales.size() > 1) {
    const int axis = resolve_axis(scaling.axis, rank());
    if (static_cast<int>(scales.size()) != shape[axis]) {
      refuse("{} has {} scales for {} channels; quantise the model again", literal(name),
             scales.size(), shape[axis]);
    }
    run = strides_of(shape)[axis];
  }
  Floats values;
  for (const std::int64_t raw : integers()) {
    values.push_back(scales[values.size() / run % scales.size()] *
                     static_cast<float>(raw - zero_point()));
  }
  return values;
}

void Tensor::set_floats(const Floats& values) {
  type = ElementType::kFloat32;
  scaling = {};
  origin.reset();
  data.emplace(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

void Tensor::set_values(const Floats& values) {
  if (!is_index()) return set_floats(values);
  Integers whole;
  for (const float value : values) whole.push_back(detail::whole(value));
  set_integers(whole);
}

Tensor Tensor::zeros() const {
  Tensor result = *this;
  result.set_integers(Integers(size(), zero_point()));
  return result;
}

Tensor Tensor::as_floats(const Floats& real) const {
  Tensor result = *this;
  result.set_floats(real);
  result.origin = origin;
  return result;
}

void Tensor::mark_as_stored(const std::string& stored_name, int index) {
  const auto stored = std::make_shared<Tensor>(*this);
  stored->name = stored_name;
  const auto count = static_cast<int>(data.value().size() / bytes_of(type));
  origin = std::make_shared<Origin>(Origin{stored, index, axes_between(0, count)});
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                          : exponent == 0 ? std::ldexp(fraction, -24)
                                          : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace kilonet::compiler
