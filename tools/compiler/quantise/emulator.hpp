// Runs a quantised graph in float, with the roundings and the tables of its integer layers. It
// estimates their noise with no need to build the code, and is not exact to the bit.
#pragma once

#include <map>
#include <vector>

#include "evaluate/evaluate.hpp"
#include "integers/tables.hpp"

namespace kilonet::compiler {

class Emulator {
 public:
  /// `quantised` must outlive it.
  explicit Emulator(const Graph& quantised);
  Emulator(const Emulator&) = delete;
  Emulator& operator=(const Emulator&) = delete;

  /// Takes and gives real values, as an Evaluator does.
  std::vector<Floats> run(const std::vector<Floats>& inputs);
  void reset() { evaluator_.reset(); }
  const Graph& graph() const { return evaluator_.graph(); }

 private:
  void compute(const Node& node, Graph& values) const;

  const Graph& quantised_;
  /// By a node's output.
  std::map<TensorId, RawFunction> tables_;
  Evaluator evaluator_;
};

}  // namespace kilonet::compiler
