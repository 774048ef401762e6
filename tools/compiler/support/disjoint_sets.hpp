#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace kilonet::compiler {

/// Indices in groups. The least index of a group stands for it.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t group_of(std::size_t index) const {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  void join(std::size_t a, std::size_t b) {
    a = group_of(a);
    b = group_of(b);
    parents_[a] = parents_[b] = a < b ? a : b;
  }

 private:
  /// Each search halves its path.
  mutable std::vector<std::size_t> parents_;
};

}  // namespace kilonet::compiler
