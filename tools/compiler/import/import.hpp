#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Reads the bytes of a `.tflite` file. One refusal lists every layer that is not supported.
Graph import_tflite(const std::string& bytes);

struct SupportedOperator {
  std::string name;
  std::string scope;
};

/// From the importer's own table, by name.
std::vector<SupportedOperator> supported_tflite_operators();

}  // namespace kilonet::compiler
