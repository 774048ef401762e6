#pragma once

#include <initializer_list>
#include <vector>

#include "builder/layers.hpp"
#include "import/tflite/tensors.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

/// One operator of a file: its options, its tensors and checks of their types.
class OperatorReader {
 public:
  OperatorReader(const tflite::Operator& source, TfliteTensors& tensors, Builder& builder);

  /// Null if the file has none.
  template <typename Options>
  const Options* find_options() const {
    const auto* options = source_.options_as<Options>();
    if (options == nullptr && source_.options_type() != tflite::Options::NONE) {
      refuse("its options are those of another operator; the file is damaged");
    }
    return options;
  }

  template <typename Options>
  const Options& options() const {
    const auto* options = find_options<Options>();
    if (options == nullptr) refuse("its options are missing; the file is damaged");
    return *options;
  }

  /// The same operator with these of its inputs, in this order.
  OperatorReader with_inputs(const std::vector<std::size_t>& order) const;

  Builder& builder() const { return builder_; }

  bool has_input(std::size_t index) const { return index < inputs_.size() && inputs_[index] != -1; }
  /// See TfliteTensors::operand.
  Value input(std::size_t index = 0) const { return tensors_.operand(input_at(index)); }
  Values inputs() const;
  int output_count() const { return static_cast<int>(outputs_.size()); }
  /// What the file says of an output.
  Tensor output(std::size_t index = 0) const;

  // The same with uint8 as it is, and with a truth value in any format.
  Value stored_input(std::size_t index = 0) const { return tensors_.value_of(input_at(index)); }
  Tensor stored_output() const;
  bool takes_truth() const { return tensors_.is_truth(input_at(0)); }
  bool gives_truth() const { return !outputs_.empty() && tensors_.is_truth(outputs_[0]); }

  // Of a custom operator.
  std::string custom_name() const { return tensors_.custom_name(source_); }
  std::vector<std::uint8_t> custom_options() const;

  /// An input that holds constant integers.
  std::vector<int> numbers(std::size_t index) const { return to_ints(input(index)->integers()); }
  int number(std::size_t index) const;

  /// Requires the first `inputs` and the output to be all float32, all int8 or all int16. The layer
  /// then gives values of the output's format.
  void compute(std::size_t inputs = 1) const;

  /// The same without int16.
  void compute_narrow(std::size_t inputs = 1) const;
  /// Also takes whole numbers, and returns whether they are.
  bool compute_or_count(std::size_t inputs = 1) const;
  /// Requires a scale in the file for the first `inputs` and the output, if they have 8 or 16 bits.
  void require_scales(std::size_t inputs) const;
  /// Requires float32 for the first input, and returns it.
  Value real_input() const;
  /// The same, or whole numbers.
  Value unscaled_input() const { return input()->is_index() ? input() : real_input(); }

  /// Input `index` as weights for values of the first input's type. An int8 tensor has its output
  /// channels on `axis`.
  Value weights(std::size_t index, int axis) const;
  Value bias(std::size_t index) const;

  /// The operator, for a kernel of the application's.
  Values custom(const std::string& name) const;

  Value variable(std::size_t index) const;
  void update(std::size_t variable_input, Value value) const {
    tensors_.update(inputs_.at(variable_input), value);
  }
  void write(const Values& results) const;

 private:
  int input_at(std::size_t index) const;

  const tflite::Operator& source_;
  TfliteTensors& tensors_;
  Builder& builder_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

/// Refuses weights with a zero point, for the kernels that TFLite Micro gives none.
void require_symmetric(const Tensor& weights);

/// Requires one of these types, and of an integer tensor one scale above 0.
void require_type(const Tensor& tensor, std::initializer_list<ElementType> types);

Activation activation_of(tflite::FusedActivation activation);

template <typename Options>
Activation activation_of(const Options* options) {
  return options == nullptr ? Activation() : activation_of(options->activation());
}

/// Floats after a fused activation, which may be TANH.
Value activated(Value x, tflite::FusedActivation activation);

struct TfliteEntry {
  tflite::OperatorKind kind;
  Values (*read)(const OperatorReader&);
  const char* scope;
};

std::vector<TfliteEntry> tflite_functions();
std::vector<TfliteEntry> tflite_indexing();
std::vector<TfliteEntry> tflite_layers();
std::vector<TfliteEntry> tflite_moves();
std::vector<TfliteEntry> tflite_pairs();
std::vector<TfliteEntry> tflite_reductions();

/// Null for an operator that is in none of those.
const TfliteEntry* find_entry(tflite::OperatorKind kind);

namespace scope {
inline constexpr const char* kReal = "float32";
inline constexpr const char* kNarrow = "float32, int8, uint8";
inline constexpr const char* kScaled = "float32, int8, uint8, int16";
inline constexpr const char* kNumbers = "float32, int8, uint8, int16, int32";
inline constexpr const char* kUnscaled = "float32, int32";
inline constexpr const char* kTruths = "bool";
inline constexpr const char* kAny = "any type";
inline constexpr const char* kFree = "any type; costs nothing";
}  // namespace scope

Values read_custom(const OperatorReader& reader);
Values read_svdf(const OperatorReader& reader);
Values read_lstm(const OperatorReader& reader);
Values read_gru(const OperatorReader& reader);

template <typename Options>
Values read_resize(const OperatorReader& reader);

}  // namespace kilonet::compiler
