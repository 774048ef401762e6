// The text of a program's layers, constants, ports and steps.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "emit/header.hpp"

namespace kilonet::compiler {

/// Whether other weights may give the port other scales.
bool has_loaded_scales(const Port& port);

/// The attribute for an object. `content` tells it from all others.
std::string in_section(const std::string& section, const std::string& model,
                       const std::string& content);

class Parts {
 public:
  explicit Parts(const Program& program, HeaderOptions header = {});

  /// Declares their layers, and returns the list of their types.
  std::string add(const std::vector<Step>& list);

  std::string layers;
  std::string members;
  std::string values;
  std::string ports;
  /// The names of the weight layouts.
  std::set<std::string> layouts;
  /// Where the library's names are found.
  std::string types;
  /// Lists of types.
  std::string steps;
  std::string starts;
  std::string inputs;
  std::string outputs;

 private:
  void declare(const Step& step);
  void declare_offer(const Step& step);
  void add(const Tensor& tensor, std::size_t index);
  void add_port_scales(const Program& program);
  /// Returns the list of their types.
  std::string add(const std::vector<Port>& list, const std::string& kind);

  HeaderOptions options_;
  bool updatable_;
  /// The identifiers of the layers so far.
  std::set<std::string> declared_;
  /// Those of the ports so far.
  std::size_t conversion_count_ = 0;
};

}  // namespace kilonet::compiler
