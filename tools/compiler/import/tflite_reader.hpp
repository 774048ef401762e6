#pragma once

#include <initializer_list>
#include <set>
#include <vector>

#include "import/tflite_tensors.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

/// One operator of a file on its way to a node: its options, and checks of its tensors.
class OperatorReader {
 public:
  /// `known` holds the computed tensors that will fold into constants.
  OperatorReader(const tflite::Operator& source, TfliteTensors& tensors, std::set<TensorId>& known,
                 Node& node)
      : source_(source), tensors_(tensors), known_(known), node_(node) {}

  /// Takes the operator's inputs and its one output. Call this first.
  void connect(std::size_t least_inputs, std::size_t most_inputs);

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

  std::size_t input_count() const { return node_.inputs.size(); }
  const Tensor& input(std::size_t index = 0) const { return tensors_[node_.inputs.at(index)]; }
  const Tensor& output() const { return tensors_[node_.output]; }

  /// Replaces the inputs after the first by one constant.
  void set_parameter(const std::vector<int>& values);

  /// Requires an int8 output, and that many int8 inputs.
  void require_int8(std::size_t inputs) const;

  /// Requires int8 values and weights, and perhaps a bias. `axis` of the weights is the output
  /// channel.
  void require_weighted(int axis) const;

  /// Requires integers that are known before the model runs.
  void require_known(std::size_t input) const;

  bool is_known(std::size_t input) const;
  void mark_output_known() { known_.insert(node_.output); }

 private:
  const tflite::Operator& source_;
  TfliteTensors& tensors_;
  std::set<TensorId>& known_;
  Node& node_;
};

/// Requires one of these types, and of an 8-bit tensor one scale above 0.
void require_type(const Tensor& tensor, std::initializer_list<ElementType> types);

/// Null for an operator that is not supported.
using ReadOperator = Operation (*)(OperatorReader&);
ReadOperator find_operator(tflite::OperatorKind kind);

}  // namespace kilonet::compiler
