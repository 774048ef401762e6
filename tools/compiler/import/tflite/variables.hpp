#pragma once

#include <map>
#include <optional>
#include <string>

#include "builder/builder.hpp"

namespace kilonet::compiler {

/// A file's resource variables, by name. They hold raw values, which each reader gives its scale.
class Variables {
 public:
  explicit Variables(Builder& builder) : builder_(builder) {}

  /// Until `end_start`, what is assigned is what a variable starts with.
  void begin_start() { is_starting_ = true; }
  void end_start() { is_starting_ = false; }

  /// `stated` is the tensor that takes the value. A variable that never `changes` is a constant.
  Value read(const std::string& name, const Tensor& stated, bool changes);
  void assign(const std::string& name, Value value);

  /// Leaves each variable that a run reads before it assigns it to the next run.
  void finish();

 private:
  struct Variable {
    std::optional<Value> initial;
    std::optional<Value> state;
    std::optional<Value> assigned;
  };

  Builder& builder_;
  std::map<std::string, Variable> variables_;
  bool is_starting_ = false;
};

}  // namespace kilonet::compiler
