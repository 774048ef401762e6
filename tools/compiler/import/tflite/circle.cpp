#include "import/circle.hpp"

#include <algorithm>
#include <cstring>

#include "circle_training_generated.h"
#include "import/tflite/tensors.hpp"
#include "import/tflite/verified.hpp"
#include "kilonet/numeric/crc.hpp"

namespace kilonet::compiler {
namespace {

const tflite::Subgraph& first_subgraph(const std::string& file) {
  return table_at(verified_model(file).subgraphs(), 0);
}

TrainOptions train_options_in(const circle::Training& training) {
  using kilonet::Loss;
  constexpr Loss kLosses[] = {Loss::kSparseCrossEntropy, Loss::kCategoricalCrossEntropy,
                              Loss::kMeanSquaredError};
  const circle::OptimiserOptions& numbers = *training.optimiser_options();
  TrainOptions options;
  options.optimiser = training.optimiser() == 0 ? Optimiser::kSgd : Optimiser::kAdam;
  options.learning_rate = numbers.learning_rate();
  if (options.optimiser == Optimiser::kAdam) {
    options.beta1 = numbers.beta1();
    options.beta2 = numbers.beta2();
    options.epsilon = numbers.epsilon();
  }
  options.loss = kLosses[training.loss()];
  options.from_logits = options.loss != Loss::kMeanSquaredError &&
                        training.loss_options() != nullptr &&
                        training.loss_options()->from_logits();
  options.reduction = static_cast<Reduction>(training.reduction());
  options.batch_size = training.batch_size();
  return options;
}

/// `bytes` are a copy, so they are aligned.
TrainMetadata training_in(const std::string& bytes, int operator_count) {
  flatbuffers::Verifier verifier = verifier_of(bytes);
  if (!circle::VerifyTrainingBuffer(verifier))
    refuse("its CIRCLE_TRAINING metadata is damaged; write it again");
  const circle::Training& training = *circle::GetTraining(bytes.data());
  const std::vector<int> layers = items(training.operators());
  const auto is_operator = [&](int layer) { return layer >= 0 && layer < operator_count; };
  if (training.optimiser() > 1 || training.optimiser_options_type() != training.optimiser() + 1 ||
      training.optimiser_options() == nullptr || training.loss() > 2 || training.epochs() < 0 ||
      !std::all_of(layers.begin(), layers.end(), is_operator) ||
      !detail::are_valid(train_options_in(training))) {
    refuse(
        "its CIRCLE_TRAINING metadata has an optimiser, a rate, a loss, a batch size or an "
        "operator out of range; write it again");
  }
  return {train_options_in(training), training.epochs(), {layers.begin(), layers.end()}};
}

/// A CRC of what the model computes, in the order that the device takes it.
class Fingerprint {
 public:
  Fingerprint(const std::string& file, const std::vector<std::uint32_t>& trained)
      : file_(file), model_(verified_model(file)) {
    const tflite::Subgraph& subgraph = table_at(model_.subgraphs(), 0);
    mix_all(subgraph.inputs());
    mix_all(subgraph.outputs());
    for (const tflite::Operator* source : items(subgraph.operators())) mix_operator(*source);
    std::uint32_t index = 0;
    for (const tflite::Tensor* tensor : items(subgraph.tensors())) {
      mix_format(*tensor);
      const std::string_view data = buffer_data(file, tensor->buffer());
      mix(data.size());
      if (std::count(trained.begin(), trained.end(), index++) == 0) mix_bytes(data);
    }
  }

  std::uint32_t value() const { return crc_; }

 private:
  void mix_bytes(std::string_view bytes) { crc_ = detail::crc32(bytes.data(), bytes.size(), crc_); }

  void mix(std::size_t number) {
    const auto word = static_cast<std::uint32_t>(number);
    crc_ = detail::crc32(&word, sizeof word, crc_);
  }

  template <typename T>
  void mix_all(const flatbuffers::Vector<T>* numbers) {
    mix(flatbuffers::VectorLength(numbers));
    mix_bytes(bytes_in(numbers));
  }

  void mix_format(const tflite::Tensor& tensor) {
    mix_all(tensor.shape());
    mix(static_cast<std::uint8_t>(tensor.type()));
    mix(as_table(&tensor).GetField<std::uint8_t>(tflite::Tensor::VT_IS_VARIABLE, 0));
    const tflite::Quantization* const scaling = tensor.quantization();
    mix_all(scaling == nullptr ? nullptr : scaling->scale());
    mix_all(scaling == nullptr ? nullptr : scaling->zero_point());
    mix(scaling == nullptr ? 0 : scaling->quantized_dimension());
  }

  void mix_operator(const tflite::Operator& source) {
    const tflite::OperatorCode& code = table_at(model_.operator_codes(), source.code());
    const auto small_kind = static_cast<std::uint8_t>(code.small_kind());
    mix(small_kind == 0 || small_kind == 127 ? static_cast<std::uint8_t>(code.kind()) : small_kind);
    mix_all(source.inputs());
    mix_all(source.outputs());
    // These hold a vector, which says no more than the output's shape.
    const tflite::Options type = source.options_type();
    if (source.options() != nullptr && type != tflite::Options::ReshapeOptions &&
        type != tflite::Options::SqueezeOptions)
      mix_scalars(as_table(source.options()));
  }

  /// The device has no schema, so a field reaches to the next one, and takes at most four bytes.
  void mix_scalars(const flatbuffers::Table& table) {
    flatbuffers::Verifier verifier = verifier_of(file_);
    require_undamaged(table.VerifyTableStart(verifier) && field_count(table) <= 64);
    if (field_count(table) <= 0) return;
    std::set<int> bounds;
    for (int i = 0; i < field_count(table); ++i)
      bounds.insert(table.GetOptionalFieldOffset(field_at(i)));
    const int end = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable() + 2);
    bounds.insert(end);
    for (int i = 0; i < field_count(table); ++i) {
      const int start = table.GetOptionalFieldOffset(field_at(i));
      if (start == 0) continue;
      require_undamaged(start < end);
      const int size = std::min(4, *bounds.upper_bound(start) - start);
      const std::uint8_t* const field = table.GetAddressOf(field_at(i));
      require_undamaged(verifier.VerifyFromPointer(field, size));
      std::uint32_t bits = 0;
      std::memcpy(&bits, field, size);
      if (bits == 0) continue;
      mix(i);
      mix(bits);
    }
  }

  const std::string& file_;
  const tflite::Model& model_;
  std::uint32_t crc_ = 0;
};

}  // namespace

std::optional<TrainMetadata> metadata_of(const ModelFile& file) {
  if (!file.is_flatbuffer()) return std::nullopt;
  const std::string& bytes = file.bytes();
  for (const tflite::Metadata* entry : items(verified_model(bytes).metadata())) {
    if (flatbuffers::GetString(entry->name()) != "CIRCLE_TRAINING") continue;
    return training_in(std::string(buffer_data(bytes, entry->buffer())),
                       static_cast<int>(operator_count_of(bytes)));
  }
  return std::nullopt;
}

std::size_t operator_count_of(const std::string& file) {
  return flatbuffers::VectorLength(first_subgraph(file).operators());
}

bool stores_floats(const std::string& file, int tensor, std::size_t count) {
  const std::vector<const tflite::Tensor*> tensors = items(first_subgraph(file).tensors());
  return tensor >= 0 && static_cast<std::size_t>(tensor) < tensors.size() &&
         tensors[tensor]->type() == tflite::TensorType::FLOAT32 &&
         buffer_data(file, tensors[tensor]->buffer()).size() == count * sizeof(float);
}

std::uint32_t fingerprint_of(const std::string& file, const std::vector<std::uint32_t>& trained) {
  return Fingerprint(file, trained).value();
}

}  // namespace kilonet::compiler
