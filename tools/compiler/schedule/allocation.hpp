#pragma once

#include <map>
#include <vector>

#include "schedule/group.hpp"
#include "schedule/memory_plan.hpp"

namespace kilonet::compiler {

/// Groups that cover a sequence, and a place in scratch for all that they need.
class Allocation {
 public:
  /// What a step has beside its output.
  enum class Extra { kWorkspace, kParking };

  Allocation(const Sequence& sequence, const Lifetimes& lives, std::vector<const Group*> groups);

  const std::vector<const Group*>& groups() const { return groups_; }
  std::int64_t bytes() const { return plan_.bytes; }

  /// Of a whole tensor, or of its line buffer.
  Workspace place_of(TensorId whole) const { return extent(tensors_.at(whole)); }
  /// None if the step has no such buffer.
  std::optional<Workspace> place_of(int step, Extra extra) const;

 private:
  std::size_t add(std::int64_t bytes, int first, int last);
  void add_extras(const Group& group);
  void permit_overlaps(const Group& group, const Graph& graph);
  Workspace extent(std::size_t buffer) const;

  const Sequence* sequence_;
  std::vector<const Group*> groups_;
  MemoryNeeds needs_;
  MemoryPlan plan_;
  std::map<TensorId, std::size_t> tensors_;
  std::map<std::pair<int, Extra>, std::size_t> extras_;
};

}  // namespace kilonet::compiler
