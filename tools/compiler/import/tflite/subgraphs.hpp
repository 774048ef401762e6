#pragma once

#include <map>
#include <set>
#include <string>
#include <variant>

#include "import/model_file.hpp"
#include "import/tflite/reader.hpp"
#include "import/tflite/variables.hpp"
#include "support/limits.hpp"

namespace kilonet::compiler {

/// Reads the operators of the subgraph that a file runs. Those of the subgraphs that it calls join
/// the layer that calls them.
class SubgraphReader {
 public:
  SubgraphReader(const ModelFile& file, Builder& builder);

  TfliteTensors tensors_of(std::size_t subgraph) const;

  void read_main(TfliteTensors& tensors, LayerRefusals& refusals);

 private:
  /// A value, or the name of a variable.
  using Operand = std::variant<Value, std::string>;
  using Arguments = std::vector<Operand>;

  /// One call of a subgraph.
  struct Scope {
    TfliteTensors& tensors;
    std::map<int, std::string> handles = {};

    Operand get(int index);
    Arguments get(const flatbuffers::Vector<std::int32_t>* indices, std::size_t skipped = 0);
    void set(const flatbuffers::Vector<std::int32_t>* indices, const Arguments& operands);
    const std::string& handle(const tflite::Operator& source) const;
  };

  const tflite::OperatorCode& code_of(const tflite::Operator& source) const;
  void find_changing_variables();
  void read(const tflite::Operator& source, Scope& scope);
  bool read_control(const tflite::Operator& source, const OperatorReader& reader, Scope& scope);
  Arguments read_while(const tflite::WhileOptions& options, Arguments carried);
  Arguments call(int index, const Arguments& arguments);

  const ModelFile& file_;
  Builder& builder_;
  std::vector<const tflite::OperatorCode*> codes_;
  std::vector<const tflite::Subgraph*> subgraphs_;
  /// For each subgraph, the count of the tensors of those before it.
  std::vector<int> first_tensors_;
  int main_;
  Variables variables_;
  /// The variables that a run assigns. All may be among them if a handle is passed on.
  std::set<std::string> changing_;
  bool all_may_change_ = false;
  /// The subgraphs that are being read.
  std::set<int> open_;
  /// By subgraph and tensor, so that each round of a loop has the same ones.
  std::map<int, std::map<int, Value>> constants_;
  /// Some operators add no node, and a loop of them must end too.
  Budget operators_;
};

}  // namespace kilonet::compiler
