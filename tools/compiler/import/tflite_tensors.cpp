#include "import/tflite_tensors.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Bounds the depth of the library's templates.
constexpr std::size_t kHighestRank = 8;

ElementType type_of(const tflite::Tensor& source) {
  switch (source.type()) {
    case tflite::TensorType::FLOAT32:
      return ElementType::kFloat32;
    case tflite::TensorType::INT8:
      return ElementType::kInt8;
    case tflite::TensorType::UINT8:
      return ElementType::kUint8;
    case tflite::TensorType::INT32:
      return ElementType::kInt32;
    case tflite::TensorType::INT64:
      return ElementType::kInt64;
    default:
      const std::string name = tflite::EnumNameTensorType(source.type());
      refuse("its type {} is not supported; convert the model with full int8 quantisation",
             name.empty() ? std::to_string(static_cast<int>(source.type())) : name);
  }
}

/// The verifier does not check that a vector of 64-bit values is aligned for them.
std::vector<std::int64_t> zero_points_of(const tflite::Quantization& source) {
  if (source.zero_point() == nullptr || source.zero_point()->size() == 0) return {0};
  std::vector<std::int64_t> values(source.zero_point()->size());
  std::memcpy(values.data(), source.zero_point()->Data(), values.size() * sizeof(std::int64_t));
  return values;
}

Scaling scaling_of(const tflite::Quantization* source, ElementType type) {
  if (source == nullptr || bytes_of(type) != 1) return {};
  if (source->details_type() != 0) {
    refuse("its custom or blockwise quantisation is not supported; quantise by tensor or channel");
  }
  Scaling scaling = {items(source->scale()), 0, source->quantized_dimension()};
  for (const float scale : scaling.scales) {
    if (!std::isfinite(scale) || scale < 0)
      refuse("its scale is {}; quantise the model again", scale);
  }
  const std::vector<std::int64_t> zero_points = zero_points_of(*source);
  const std::int64_t lowest = type == ElementType::kInt8 ? -128 : 0;
  for (const std::int64_t zero_point : zero_points) {
    if (zero_point != zero_points[0] || zero_point < lowest || zero_point > lowest + 255) {
      refuse("its zero point {} is out of range or varies by channel; quantise the model again",
             zero_point);
    }
  }
  scaling.zero_point = static_cast<std::int32_t>(zero_points[0]);
  return scaling;
}

std::optional<Shape> shape_of(const tflite::Tensor& source, bool constant) {
  Shape shape = items(source.shape());
  if (shape.size() > kHighestRank) refuse("it has over {} dimensions; use fewer", kHighestRank);
  if (constant) return shape;
  if (shape.empty() && !source.has_rank()) return std::nullopt;
  const Shape signature = items(source.shape_signature());
  for (std::size_t axis = 0; axis < std::min(shape.size(), signature.size()); ++axis) {
    if (signature[axis] == kOpen) shape[axis] = kOpen;
  }
  return shape;
}

}  // namespace

TfliteTensors::TfliteTensors(const std::string& file, const tflite::Subgraph& subgraph,
                             Graph& graph)
    : file_(file),
      sources_(items(subgraph.tensors())),
      buffers_(items(tflite::GetModel(file.data())->buffers())),
      graph_(graph) {}

TensorId TfliteTensors::id_of(int index) {
  if (const auto known = ids_.find(index); known != ids_.end()) return known->second;
  if (static_cast<std::size_t>(index) >= sources_.size()) {
    refuse("it refers to tensor {}, but there are {}; the file is damaged", index, sources_.size());
  }
  graph_.tensors.push_back(concerning("tensor " + literal(name_at(index)), [&] {
    return read(*sources_[static_cast<std::size_t>(index)]);
  }));
  return ids_[index] = graph_.tensors.size() - 1;
}

TensorId TfliteTensors::input_id_of(int index) {
  const TensorId id = id_of(index);
  Tensor& input = graph_.tensors[id];
  Shape shape = input.shape.value_or(Shape{});
  if (!shape.empty() && shape[0] == kOpen) shape[0] = 1;
  if (std::count(shape.begin(), shape.end(), kOpen) != 0) {
    refuse("its shape {} is open beyond the batch; export the model with fixed sizes",
           to_string(shape));
  }
  if (size_of(shape) == 0) refuse("it is empty; export the model again");
  input.shape = shape;
  return id;
}

TensorId TfliteTensors::add_constant(const std::vector<std::int64_t>& values) {
  Tensor& tensor = graph_.tensors.emplace_back();
  tensor.type = ElementType::kInt32;
  tensor.shape = {static_cast<int>(values.size())};
  tensor.set_integers(values);
  return graph_.tensors.size() - 1;
}

std::string TfliteTensors::name_at(int index) const {
  const auto at = static_cast<std::size_t>(index);
  return at < sources_.size() ? flatbuffers::GetString(sources_[at]->name()) : "";
}

Tensor TfliteTensors::read(const tflite::Tensor& source) const {
  if (source.sparsity() != nullptr) {
    refuse("sparse weights are not supported; convert the model without sparsity");
  }
  if (source.is_variable()) refuse("variables are not supported; export a model without state");
  Tensor tensor;
  tensor.name = flatbuffers::GetString(source.name());
  tensor.type = type_of(source);
  tensor.scaling = scaling_of(source.quantization(), tensor.type);
  tensor.data = data_of(source);
  const Shape stated = items(source.shape());
  if (std::count(stated.begin(), stated.end(), 0) != 0 && !tensor.data) tensor.data.emplace();
  tensor.shape = shape_of(source, tensor.data.has_value());
  if (tensor.data && tensor.data->size() != static_cast<std::size_t>(tensor.bytes())) {
    refuse("it has {} bytes of data, but its shape {} needs {}; the file is damaged",
           tensor.data->size(), to_string(tensor.dims()), tensor.bytes());
  }
  return tensor;
}

std::optional<std::string> TfliteTensors::data_of(const tflite::Tensor& source) const {
  if (source.external_buffer() != 0) {
    refuse("its data lies in another file; export the model as one file");
  }
  if (source.buffer() == 0 && buffers_.empty()) return std::nullopt;
  if (source.buffer() >= buffers_.size()) {
    refuse("its buffer {} does not exist; the file is damaged", source.buffer());
  }
  const tflite::Buffer& buffer = *buffers_[source.buffer()];
  if (buffer.offset() > 1) {
    if (buffer.offset() > file_.size() || buffer.size() > file_.size() - buffer.offset()) {
      refuse("its data lies beyond the end of the file, which is cut short; copy it again");
    }
    return file_.substr(buffer.offset(), buffer.size());
  }
  if (buffer.data() == nullptr || buffer.data()->size() == 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(buffer.data()->Data()), buffer.data()->size());
}

}  // namespace kilonet::compiler
