// The table by which the library converts a port whose values have scales of their own.
#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "kilonet/numeric/real.hpp"

namespace kilonet::compiler {

/// As kilonet::OwnScales describes it.
struct ConversionTable {
  int stride;
  std::vector<Conversion> entries;

  ConversionTable(const OwnScales& scales, const Tensor& port);

  Conversion at(std::size_t index) const { return entries[index / stride % entries.size()]; }
};

}  // namespace kilonet::compiler
