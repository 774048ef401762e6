// Which column of a table is its label, where no name or option says so.
#pragma once

#include <cmath>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

namespace kilonet::compiler {

/// What a column of numbers has held so far.
struct ColumnTraits {
  /// Counted from 0 in the file.
  std::size_t index = 0;
  /// In the header, or empty.
  std::string name = {};
  std::size_t rows = 0;
  float least = INFINITY;
  float most = -INFINITY;
  bool is_whole = true;
  /// Whether each value is over all before it.
  bool rises = true;
  /// Its first few different values.
  std::set<float> values = {};

  void see(float value);
  bool varies() const { return least < most; }
};

/// The index of the one column that can hold the labels of a model with so many classes. With no
/// classes, any number can be a target. Refuses a table that has several readings, or none.
std::size_t label_among(const std::vector<ColumnTraits>& columns, int classes);

}  // namespace kilonet::compiler
