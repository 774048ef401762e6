#include "import/model_editor.hpp"

#include <algorithm>

#include "import/tflite/flat_prefix.hpp"
#include "import/tflite/tensors.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using FlatObject = FlatPrefix::Object;

// The fields of the format's tables, as FlatPrefix::table() takes them.
constexpr std::string_view kModelLayout = "4ooooooooo";
constexpr std::string_view kCodeLayout = "1o44";
constexpr std::string_view kSubgraphLayout = "ooooo4";
constexpr std::string_view kOperatorLayout = "4oo1oo1oo881o4";
constexpr std::string_view kTensorLayout = "o14oo";
constexpr std::string_view kQuantisationLayout = "oooo1o4";
constexpr std::string_view kBufferLayout = "o88";

constexpr std::pair<ElementType, tflite::TensorType> kEditedTypes[] = {
    {ElementType::kFloat32, tflite::TensorType::FLOAT32},
    {ElementType::kInt8, tflite::TensorType::INT8},
    {ElementType::kUint8, tflite::TensorType::UINT8},
    {ElementType::kInt16, tflite::TensorType::INT16},
    {ElementType::kInt32, tflite::TensorType::INT32},
    {ElementType::kInt64, tflite::TensorType::INT64}};

std::uint8_t type_code_of(ElementType type) {
  for (const auto& [ours, theirs] : kEditedTypes) {
    if (ours == type) return static_cast<std::uint8_t>(theirs);
  }
  throw std::logic_error("a tensor has a type that TFLite lacks");
}

}  // namespace

/// The file as it was given.
struct ModelEditor::Original {
  explicit Original(std::string file) : bytes(std::move(file)), model(verified_model(bytes)) {
    for (std::uint32_t i = 0; i < model.subgraphs()->size(); ++i) {
      for (const tflite::Tensor* table : items(subgraph(i).tensors()))
        tensors.emplace_back(table, i);
    }
  }

  const tflite::Subgraph& subgraph(std::size_t index) const {
    return table_at(model.subgraphs(), static_cast<std::uint32_t>(index));
  }

  const tflite::Tensor& tensor(int index) const {
    if (index < 0 || index >= static_cast<int>(tensors.size()))
      refuse("an operator lacks one of its tensors; the file is damaged");
    return *tensors[index].first;
  }

  std::string_view data(int index) const { return buffer_data(bytes, tensor(index).buffer()); }

  std::string_view scales(int index) const {
    const tflite::Quantization* const scaling = tensor(index).quantization();
    return scaling == nullptr ? std::string_view() : bytes_in(scaling->scale());
  }

  std::string_view zero_points(int index) const {
    const tflite::Quantization* const scaling = tensor(index).quantization();
    return scaling == nullptr ? std::string_view() : bytes_in(scaling->zero_point());
  }

  std::uint32_t offset_of(const void* part) const {
    return static_cast<std::uint32_t>(static_cast<const char*>(part) - bytes.data());
  }

  const std::string bytes;
  const tflite::Model& model;
  /// Each with its subgraph.
  std::vector<std::pair<const tflite::Tensor*, std::size_t>> tensors;
};

/// The lists of the new file.
struct ModelEditor::Rebuilt {
  FlatPrefix prefix;
  std::vector<FlatObject> buffers;
  std::vector<FlatObject> codes;
  /// Of the subgraph that is being made.
  std::vector<FlatObject> tensors = {};
  std::optional<std::size_t> add_code = {};

  std::size_t add_buffer(const std::string& data) {
    buffers.push_back(
        prefix.table(kBufferLayout, {{tflite::Buffer::VT_DATA, prefix.numbers(data)}}));
    return buffers.size() - 1;
  }

  int add_tensor(const Tensor& tensor) {
    FlatPrefix::Fields fields = {
        {tflite::Tensor::VT_SHAPE, prefix.numbers(tensor.shape)},
        {tflite::Tensor::VT_TYPE, type_code_of(tensor.type)},
        {tflite::Tensor::VT_BUFFER, tensor.data ? add_buffer(*tensor.data) : 0},
        {tflite::Tensor::VT_NAME, prefix.text(tensor.name)}};
    if (const Floats& scales = tensor.scaling.scales; !scales.empty()) {
      const Integers zero_points(scales.size(), tensor.zero_point());
      fields[tflite::Tensor::VT_QUANTIZATION] =
          prefix.table(kQuantisationLayout,
                       {{tflite::Quantization::VT_SCALE, prefix.numbers(scales)},
                        {tflite::Quantization::VT_ZERO_POINT, prefix.numbers(zero_points)}});
    }
    tensors.push_back(prefix.table(kTensorLayout, fields));
    return static_cast<int>(tensors.size()) - 1;
  }

  FlatObject sum(const std::vector<int>& inputs, const std::vector<int>& outputs) {
    if (!add_code) {
      add_code = codes.size();
      codes.push_back(
          prefix.table(kCodeLayout, {{tflite::OperatorCode::VT_KIND, FileOperator::kAdd}}));
    }
    return prefix.table(kOperatorLayout, {{tflite::Operator::VT_CODE, *add_code},
                                          {tflite::Operator::VT_INPUTS, prefix.numbers(inputs)},
                                          {tflite::Operator::VT_OUTPUTS, prefix.numbers(outputs)},
                                          {tflite::Operator::VT_OPTIONS_TYPE,
                                           static_cast<int>(tflite::Options::AddOptions)},
                                          {tflite::Operator::VT_OPTIONS, prefix.table("", {})}});
  }
};

ModelEditor::ModelEditor(std::string bytes)
    : old_(std::make_unique<Original>(std::move(bytes))), new_(old_->bytes) {
  int first = 0;
  for (std::size_t subgraph = 0; subgraph < old_->model.subgraphs()->size(); ++subgraph) {
    const auto count =
        static_cast<int>(flatbuffers::VectorLength(old_->subgraph(subgraph).tensors()));
    const auto through_all = [&](std::vector<int> indices) {
      for (int& index : indices) index = index >= 0 && index < count ? first + index : -1;
      return indices;
    };
    for (const tflite::Operator* source : items(old_->subgraph(subgraph).operators())) {
      const tflite::OperatorCode& code = table_at(old_->model.operator_codes(), source->code());
      const int kind = std::max(static_cast<std::uint8_t>(code.small_kind()),
                                static_cast<std::uint8_t>(code.kind()));
      operators_.push_back({old_->offset_of(source), subgraph, kind,
                            through_all(items(source->inputs())),
                            through_all(items(source->outputs()))});
    }
    first += count;
  }
}

ModelEditor::~ModelEditor() = default;

int ModelEditor::tensor_count() const { return static_cast<int>(old_->tensors.size()); }

bool ModelEditor::is_of_other_signature(int tensor, std::size_t main) {
  const std::size_t subgraph = old_->tensors.at(tensor).second;
  const std::vector<const tflite::Signature*> all = items(old_->model.signatures());
  return subgraph != main && std::any_of(all.begin(), all.end(), [&](const tflite::Signature* one) {
           return one->subgraph() == subgraph;
         });
}

Tensor ModelEditor::old_tensor(int index) {
  const tflite::Tensor& table = old_->tensor(index);
  Tensor tensor = {
      flatbuffers::GetString(table.name()), ElementType::kFloat32, items(table.shape()), {}, {}};
  for (const auto& [ours, theirs] : kEditedTypes) {
    if (theirs == table.type()) tensor.type = ours;
  }
  tensor.scaling.scales = elements_of<float>(old_->scales(index));
  if (!old_->zero_points(index).empty())
    tensor.scaling.zero_point = elements_of<int>(old_->zero_points(index))[0];
  if (data_bytes(index) != 0) tensor.data = std::string(old_->data(index));
  return tensor;
}

std::size_t ModelEditor::data_bytes(int tensor) { return old_->data(tensor).size(); }

Floats ModelEditor::scales_of(int tensor) {
  return elements_of<float>(edited(old_->scales(tensor)));
}

int ModelEditor::zero_point_of(int tensor) {
  const std::string_view old = old_->zero_points(tensor);
  return old.empty() ? 0 : elements_of<int>(edited(old))[0];
}

void ModelEditor::put_scales(int tensor, const Floats& scales) {
  const std::string_view old = old_->scales(tensor);
  for (std::size_t i = 0; i < old.size() / sizeof(float); ++i)
    put(&old[i * sizeof(float)], scales[i % scales.size()]);
}

void ModelEditor::put_zero_point(int tensor, std::int64_t zero_point) {
  const std::string_view old = old_->zero_points(tensor);
  if (old.empty() && zero_point != 0)
    refuse("a tensor needs a zero point, and has no place for one; export to .npz");
  if (!old.empty()) put(old.data(), zero_point);
}

void ModelEditor::set_input(const FileOperator& source, std::size_t place, Tensor constant) {
  additions_[source.offset].inputs[place] = std::move(constant);
}

void ModelEditor::add_after(const FileOperator& source, Tensor partial, Tensor constant) {
  additions_[source.offset].sum = {std::move(partial), std::move(constant)};
}

std::string ModelEditor::finish() {
  const std::vector<std::string> buffers = put_data_in_place();
  return buffers.empty() && additions_.empty() ? new_ : with_prefix(buffers);
}

std::string_view ModelEditor::edited(std::string_view old) const {
  return old.empty() ? old : std::string_view(new_).substr(old_->offset_of(old.data()), old.size());
}

void ModelEditor::put_bytes(const void* old, std::string_view bytes) {
  const std::size_t prefix_bytes = new_.size() - old_->bytes.size();
  new_.replace(prefix_bytes + old_->offset_of(old), bytes.size(), bytes);
}

template <typename T>
void ModelEditor::put(const void* old, T value) {
  put_bytes(old, {reinterpret_cast<const char*>(&value), sizeof value});
}

std::vector<std::string> ModelEditor::put_data_in_place() {
  std::map<std::uint32_t, int> users;
  for (const auto& entry : old_->tensors) ++users[entry.first->buffer()];
  std::vector<std::string> buffers;
  for (const auto& [index, data] : data_) {
    if (data.empty() || data.size() != data_bytes(index))
      refuse("a trained tensor is stored sparse or in 4 bits; export to .npz");
    const tflite::Tensor& tensor = old_->tensor(index);
    if (users[tensor.buffer()] == 1) {
      put_bytes(old_->data(index).data(), data);
    } else {
      put(as_table(&tensor).GetAddressOf(tflite::Tensor::VT_BUFFER),
          static_cast<std::uint32_t>(old_->model.buffers()->size() + buffers.size()));
      buffers.push_back(data);
    }
  }
  return buffers;
}

std::string ModelEditor::with_prefix(const std::vector<std::string>& buffers) {
  const tflite::Model& model = old_->model;
  Rebuilt rebuilt = {FlatPrefix(old_->bytes, new_), {}, {}};
  FlatPrefix& prefix = rebuilt.prefix;
  rebuilt.buffers = prefix.objects(items(model.buffers()));
  rebuilt.codes = prefix.objects(items(model.operator_codes()));
  for (const std::string& data : buffers) rebuilt.add_buffer(data);
  std::vector<FlatObject> subgraphs;
  while (subgraphs.size() < model.subgraphs()->size())
    subgraphs.push_back(subgraph_with_additions(subgraphs.size(), rebuilt));
  const FlatObject root =
      prefix.table(kModelLayout,
                   {{tflite::Model::VT_OPERATOR_CODES, prefix.list(rebuilt.codes)},
                    {tflite::Model::VT_SUBGRAPHS, prefix.list(subgraphs)},
                    {tflite::Model::VT_BUFFERS, prefix.list(rebuilt.buffers)}},
                   &model);
  new_ = prefix.finish(root, old_->bytes.substr(4, 4));

  // Data that lies after the FlatBuffer is found by its offset in the file.
  const std::uint64_t shift = new_.size() - old_->bytes.size();
  for (const tflite::Buffer* buffer : items(model.buffers())) {
    if (buffer->offset() > 1)
      put(as_table(buffer).GetAddressOf(tflite::Buffer::VT_OFFSET), buffer->offset() + shift);
  }
  return new_;
}

std::uint32_t ModelEditor::subgraph_with_additions(std::size_t subgraph, Rebuilt& rebuilt) {
  FlatPrefix& prefix = rebuilt.prefix;
  const tflite::Subgraph& table = old_->subgraph(subgraph);
  rebuilt.tensors = prefix.objects(items(table.tensors()));
  std::vector<FlatObject> operators;
  for (const tflite::Operator* source : items(table.operators())) {
    const auto added = additions_.find(old_->offset_of(source));
    if (added == additions_.end()) {
      operators.push_back(prefix.at(source));
      continue;
    }
    const auto& [constants, sum] = added->second;
    std::vector<int> inputs = items(source->inputs());
    const std::vector<int> outputs = items(source->outputs());
    for (const auto& [place, constant] : constants) {
      inputs.resize(std::max(inputs.size(), place + 1), -1);
      inputs[place] = rebuilt.add_tensor(constant);
    }
    const std::vector<int> written = sum ? std::vector{rebuilt.add_tensor(sum->first)} : outputs;
    operators.push_back(prefix.table(kOperatorLayout,
                                     {{tflite::Operator::VT_INPUTS, prefix.numbers(inputs)},
                                      {tflite::Operator::VT_OUTPUTS, prefix.numbers(written)}},
                                     source));
    if (sum)
      operators.push_back(rebuilt.sum({written[0], rebuilt.add_tensor(sum->second)}, outputs));
  }
  return prefix.table(kSubgraphLayout,
                      {{tflite::Subgraph::VT_TENSORS, prefix.list(rebuilt.tensors)},
                       {tflite::Subgraph::VT_OPERATORS, prefix.list(operators)}},
                      &table);
}

}  // namespace kilonet::compiler
