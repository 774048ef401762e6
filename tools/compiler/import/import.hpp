#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "import/model_file.hpp"

namespace kilonet::compiler {

/// Tells the format by the content. One refusal lists every layer that is not supported.
Graph import_model(ModelFile& file);

struct SupportedOperator {
  std::string format;
  std::string name;
  std::string scope;
};

/// From the importers' own tables.
std::vector<SupportedOperator> supported_operators();

}  // namespace kilonet::compiler
