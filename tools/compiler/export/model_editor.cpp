#include "export/model_editor.hpp"

#include <algorithm>

#include "import/flat_prefix.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

namespace slot = detail::slot;
using Vector = detail::FlatFile::Vector;
using Object = FlatPrefix::Object;

constexpr int kNameOfTensor = 3;
constexpr int kSignaturesOfModel = 7;
constexpr int kSubgraphOfSignature = 4;
constexpr int kAddOptions = 11;

// The fields of the format's tables, as FlatPrefix::table() takes them.
constexpr std::string_view kModelLayout = "4ooooooooo";
constexpr std::string_view kCodeLayout = "1o44";
constexpr std::string_view kSubgraphLayout = "ooooo4";
constexpr std::string_view kOperatorLayout = "4oo1oo1oo881o4";
constexpr std::string_view kTensorLayout = "o14oo";
constexpr std::string_view kQuantisationLayout = "oooo1o4";
constexpr std::string_view kBufferLayout = "o88";

/// The format's number for each ElementType.
constexpr std::uint8_t kTypeCodes[] = {0, 9, 3, 7, 2, 4};

std::vector<int> numbers_in(const std::string& bytes, Vector vector) {
  return elements_of<int>(
      std::string_view(bytes).substr(vector.first, 4 * std::size_t{vector.count}));
}

}  // namespace

/// The lists of the new file.
struct ModelEditor::Rebuilt {
  FlatPrefix prefix;
  std::vector<Object> buffers;
  std::vector<Object> codes;
  /// Of the subgraph that is being made.
  std::vector<Object> tensors = {};
  std::optional<std::size_t> add_code = {};

  std::size_t add_buffer(const std::string& data) {
    buffers.push_back(prefix.table(kBufferLayout, {{slot::kData, prefix.numbers(data)}}));
    return buffers.size() - 1;
  }

  int add_tensor(const Tensor& tensor) {
    FlatPrefix::Fields fields = {{slot::kShape, prefix.numbers(tensor.shape)},
                                 {slot::kType, kTypeCodes[static_cast<int>(tensor.type)]},
                                 {slot::kBuffer, tensor.data ? add_buffer(*tensor.data) : 0},
                                 {kNameOfTensor, prefix.text(tensor.name)}};
    if (const Floats& scales = tensor.scaling.scales; !scales.empty()) {
      const Integers zero_points(scales.size(), tensor.zero_point());
      fields[slot::kQuantisation] =
          prefix.table(kQuantisationLayout, {{slot::kScales, prefix.numbers(scales)},
                                             {slot::kZeroPoints, prefix.numbers(zero_points)}});
    }
    tensors.push_back(prefix.table(kTensorLayout, fields));
    return static_cast<int>(tensors.size()) - 1;
  }

  Object sum(const std::vector<int>& inputs, const std::vector<int>& outputs) {
    if (!add_code) {
      add_code = codes.size();
      codes.push_back(prefix.table(kCodeLayout, {{slot::kKind, FileOperator::kAdd}}));
    }
    return prefix.table(kOperatorLayout, {{slot::kCode, *add_code},
                                          {slot::kInputs, prefix.numbers(inputs)},
                                          {slot::kOutputs, prefix.numbers(outputs)},
                                          {slot::kOptionsType, kAddOptions},
                                          {slot::kOptions, prefix.table("", {})}});
  }
};

ModelEditor::ModelEditor(std::string bytes)
    : old_(std::move(bytes)), new_(old_), stream_(stream_of(old_)), file_(stream_.get()) {
  const Vector subgraphs = file_.vector(file_.root(), slot::kSubgraphs);
  const Vector codes = file_.vector(file_.root(), slot::kCodes);
  for (std::uint32_t subgraph = 0; subgraph < subgraphs.count; ++subgraph) {
    const int first = first_tensors_.emplace_back(tensor_count());
    const Vector tensors = file_.vector(file_.item(subgraphs, subgraph), slot::kTensors);
    for (std::uint32_t i = 0; i < tensors.count; ++i)
      tensors_.push_back({file_.item(tensors, i), subgraph});
    const Vector operators = file_.vector(file_.item(subgraphs, subgraph), slot::kOperators);
    for (std::uint32_t i = 0; i < operators.count; ++i) {
      const Position table = file_.item(operators, i);
      const auto ports = [&](int which) {
        std::vector<int> indices = numbers_in(old_, file_.vector(table, which));
        for (int& index : indices)
          index = static_cast<std::uint32_t>(index) < tensors.count ? first + index : -1;
        return indices;
      };
      const Position code = file_.item(codes, file_.scalar<std::uint32_t>(table, slot::kCode));
      const int kind = std::max(file_.scalar<std::uint8_t>(code, slot::kSmallKind),
                                file_.scalar<std::uint8_t>(code, slot::kKind));
      operators_.push_back({table, subgraph, kind, ports(slot::kInputs), ports(slot::kOutputs)});
    }
  }
}

bool ModelEditor::is_of_other_signature(int tensor, std::size_t main) {
  const std::size_t subgraph = tensors_.at(tensor).subgraph;
  const Vector signatures = file_.vector(file_.root(), kSignaturesOfModel);
  for (std::uint32_t i = 0; subgraph != main && i < signatures.count; ++i) {
    if (file_.scalar<std::uint32_t>(file_.item(signatures, i), kSubgraphOfSignature) == subgraph)
      return true;
  }
  return false;
}

Tensor ModelEditor::old_tensor(int index) {
  const Position table = table_of(index);
  const auto bytes_in = [&](Vector bytes) { return old_.substr(bytes.first, bytes.count); };
  Tensor tensor = {bytes_in(file_.vector(table, kNameOfTensor, 1)),
                   ElementType::kFloat32,
                   numbers_in(old_, file_.vector(table, slot::kShape)),
                   {},
                   {}};
  const auto* const code = std::find(std::begin(kTypeCodes), std::end(kTypeCodes),
                                     file_.scalar<std::uint8_t>(table, slot::kType));
  if (code != std::end(kTypeCodes)) tensor.type = static_cast<ElementType>(code - kTypeCodes);
  const Vector scales = numbers_of(index, slot::kScales, 4);
  tensor.scaling.scales = elements_of<float>(bytes_in({scales.first, 4 * scales.count}));
  if (const Vector zero_points = numbers_of(index, slot::kZeroPoints, 8); zero_points.count != 0)
    tensor.scaling.zero_point = file_.at<std::int32_t>(zero_points.first);
  if (data_bytes(index) != 0) tensor.data = bytes_in(file_.bytes_of(buffer_of(index)));
  return tensor;
}

std::size_t ModelEditor::data_bytes(int tensor) { return file_.bytes_of(buffer_of(tensor)).count; }

Floats ModelEditor::scales_of(int tensor) {
  const Vector scales = numbers_of(tensor, slot::kScales, 4);
  return elements_of<float>(
      std::string_view(new_).substr(scales.first, 4 * std::size_t{scales.count}));
}

int ModelEditor::zero_point_of(int tensor) {
  const Vector zero_points = numbers_of(tensor, slot::kZeroPoints, 8);
  return zero_points.count == 0 ? 0 : numbers_in(new_, {zero_points.first, 1})[0];
}

void ModelEditor::put_scales(int tensor, const Floats& scales) {
  const Vector old = numbers_of(tensor, slot::kScales, 4);
  for (std::uint32_t i = 0; i < old.count; ++i) put(old.first + 4 * i, scales[i % scales.size()]);
}

void ModelEditor::put_zero_point(int tensor, std::int64_t zero_point) {
  const Vector old = numbers_of(tensor, slot::kZeroPoints, 8);
  if (old.count == 0 && zero_point != 0)
    refuse("a tensor needs a zero point, and has no place for one; export to .npz");
  if (old.count != 0) put(old.first, zero_point);
}

void ModelEditor::set_input(const FileOperator& source, std::size_t place, Tensor constant) {
  additions_[source.offset].inputs[place] = std::move(constant);
}

void ModelEditor::add_after(const FileOperator& source, Tensor partial, Tensor constant) {
  additions_[source.offset].sum = {std::move(partial), std::move(constant)};
}

std::string ModelEditor::finish() {
  const std::vector<std::string> buffers = put_data_in_place();
  std::string bytes = buffers.empty() && additions_.empty() ? new_ : with_prefix(buffers);
  if (!file_.is_sound()) refuse("the file is damaged; export or copy it again");
  return bytes;
}

ModelEditor::Position ModelEditor::table_of(int tensor) const {
  if (tensor < 0 || tensor >= tensor_count())
    refuse("an operator lacks one of its tensors; the file is damaged");
  return tensors_[tensor].table;
}

std::uint32_t ModelEditor::buffer_of(int tensor) {
  return file_.scalar<std::uint32_t>(table_of(tensor), slot::kBuffer);
}

Vector ModelEditor::numbers_of(int tensor, int which, std::uint32_t item_bytes) {
  return file_.vector(file_.child(table_of(tensor), slot::kQuantisation), which, item_bytes);
}

template <typename T>
void ModelEditor::put(Position at, T value) {
  new_.replace(at, sizeof value, reinterpret_cast<const char*>(&value), sizeof value);
}

std::vector<std::string> ModelEditor::put_data_in_place() {
  std::map<std::uint32_t, int> users;
  for (int tensor = 0; tensor < tensor_count(); ++tensor) ++users[buffer_of(tensor)];
  std::vector<std::string> buffers;
  for (const auto& [tensor, data] : data_) {
    if (data.size() != data_bytes(tensor))
      refuse("a trained tensor is stored sparse or in 4 bits; export to .npz");
    if (users[buffer_of(tensor)] == 1) {
      new_.replace(file_.bytes_of(buffer_of(tensor)).first, data.size(), data);
    } else {
      put(file_.field(table_of(tensor), slot::kBuffer),
          static_cast<std::uint32_t>(file_.buffers().count + buffers.size()));
      buffers.push_back(data);
    }
  }
  return buffers;
}

std::string ModelEditor::with_prefix(const std::vector<std::string>& buffers) {
  Rebuilt rebuilt = {FlatPrefix(new_, file_), {}, {}};
  FlatPrefix& prefix = rebuilt.prefix;
  rebuilt.buffers = prefix.items(file_.buffers());
  rebuilt.codes = prefix.items(file_.vector(file_.root(), slot::kCodes));
  for (const std::string& data : buffers) rebuilt.add_buffer(data);
  std::vector<Object> subgraphs;
  while (subgraphs.size() < first_tensors_.size())
    subgraphs.push_back(subgraph_with_additions(subgraphs.size(), rebuilt));
  const Object root = prefix.table(kModelLayout,
                                   {{slot::kCodes, prefix.list(rebuilt.codes)},
                                    {slot::kSubgraphs, prefix.list(subgraphs)},
                                    {slot::kBuffers, prefix.list(rebuilt.buffers)}},
                                   file_.root());
  new_ = prefix.finish(root, old_.substr(4, 4));

  // Data that lies after the FlatBuffer is found by its offset in the file.
  const auto shift = static_cast<Position>(new_.size() - old_.size());
  for (std::uint32_t i = 0; i < file_.buffers().count; ++i) {
    const Position buffer = file_.item(file_.buffers(), i);
    const auto offset = file_.scalar<std::uint64_t>(buffer, slot::kOuterOffset);
    if (offset > 1) put(shift + file_.field(buffer, slot::kOuterOffset), offset + shift);
  }
  return new_;
}

std::uint32_t ModelEditor::subgraph_with_additions(std::size_t subgraph, Rebuilt& rebuilt) {
  FlatPrefix& prefix = rebuilt.prefix;
  const Position table = file_.item(file_.vector(file_.root(), slot::kSubgraphs),
                                    static_cast<std::uint32_t>(subgraph));
  rebuilt.tensors = prefix.items(file_.vector(table, slot::kTensors));
  std::vector<Object> operators;
  for (const FileOperator& source : operators_) {
    if (source.subgraph != subgraph) continue;
    if (additions_.count(source.offset) == 0) {
      operators.push_back(prefix.at(source.offset));
      continue;
    }
    const auto& [constants, sum] = additions_.at(source.offset);
    std::vector<int> inputs = numbers_in(old_, file_.vector(source.offset, slot::kInputs));
    const std::vector<int> outputs = numbers_in(old_, file_.vector(source.offset, slot::kOutputs));
    for (const auto& [place, constant] : constants) {
      inputs.resize(std::max(inputs.size(), place + 1), -1);
      inputs[place] = rebuilt.add_tensor(constant);
    }
    const std::vector<int> written = sum ? std::vector{rebuilt.add_tensor(sum->first)} : outputs;
    operators.push_back(prefix.table(
        kOperatorLayout,
        {{slot::kInputs, prefix.numbers(inputs)}, {slot::kOutputs, prefix.numbers(written)}},
        source.offset));
    if (sum)
      operators.push_back(rebuilt.sum({written[0], rebuilt.add_tensor(sum->second)}, outputs));
  }
  return prefix.table(
      kSubgraphLayout,
      {{slot::kTensors, prefix.list(rebuilt.tensors)}, {slot::kOperators, prefix.list(operators)}},
      table);
}

}  // namespace kilonet::compiler
