#pragma once

#include <initializer_list>
#include <vector>

#include "graph/layers.hpp"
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

  Builder& builder() const { return builder_; }

  bool has_input(std::size_t index) const { return index < inputs_.size() && inputs_[index] != -1; }
  Value input(std::size_t index = 0) const;
  Values inputs() const;
  int output_count() const { return static_cast<int>(outputs_.size()); }
  /// What the file says of an output.
  Tensor output(std::size_t index = 0) const;

  /// An input that holds constant integers.
  std::vector<int> numbers(std::size_t index) const { return to_ints(input(index)->integers()); }
  int number(std::size_t index) const;

  /// Requires the first `inputs` and the output to be all float32, all int8 or all int16. The layer
  /// then gives values of the output's format.
  void compute(std::size_t inputs = 1) const;

  /// The same without int16.
  void compute_narrow(std::size_t inputs = 1) const;
  /// Requires float32 for the first input, and returns it.
  Value real_input() const;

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
  const tflite::Operator& source_;
  TfliteTensors& tensors_;
  Builder& builder_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

/// Requires one of these types, and of an integer tensor one scale above 0.
void require_type(const Tensor& tensor, std::initializer_list<ElementType> types);

Activation activation_of(tflite::FusedActivation activation);

template <typename Options>
Activation activation_of(const Options* options) {
  return options == nullptr ? Activation() : activation_of(options->activation());
}

struct Entry {
  tflite::OperatorKind kind;
  Values (*read)(const OperatorReader&);
  const char* scope;
};

std::vector<Entry> tflite_layers();
std::vector<Entry> tflite_functions();
std::vector<Entry> tflite_moves();

Values read_lstm(const OperatorReader& reader);
Values read_gru(const OperatorReader& reader);

}  // namespace kilonet::compiler
