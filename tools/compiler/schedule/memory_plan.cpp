// Buffers are placed one by one, each at the lowest offset that suits those before it. So a plan is
// an order of the buffers, and the search moves buffers within that order.
#include "schedule/memory_plan.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "kilonet/numeric/rounding.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::compiler {
namespace {

using Order = std::vector<std::size_t>;
constexpr std::int64_t kUnplaced = -1;

std::int64_t round_up(std::int64_t value, std::int64_t step) {
  return detail::divide_up(value, step) * step;
}

bool live_together(const Buffer& a, const Buffer& b) {
  return a.first <= b.last && b.first <= a.last;
}

const Overlap* find_overlap(const MemoryNeeds& needs, std::size_t a, std::size_t b) {
  const auto found = std::find_if(needs.overlaps.begin(), needs.overlaps.end(), [&](const auto& o) {
    return (o.output == a && o.input == b) || (o.output == b && o.input == a);
  });
  return found == needs.overlaps.end() ? nullptr : &*found;
}

class Placer {
 public:
  explicit Placer(const MemoryNeeds& needs) : neighbours_(needs.buffers.size()) {
    for (const Buffer& buffer : needs.buffers) {
      sizes_.push_back(round_up(buffer.bytes, kScratchAlignment));
    }
    for (std::size_t a = 0; a < sizes_.size(); ++a) {
      for (std::size_t b = 0; b < sizes_.size(); ++b) {
        if (a == b || !live_together(needs.buffers[a], needs.buffers[b])) continue;
        neighbours_[a].push_back({b, find_overlap(needs, a, b)});
        ++work_;
      }
    }
  }

  /// Roughly, the steps that `place` takes.
  std::size_t work() const { return work_; }

  MemoryPlan place(const Order& order) const {
    MemoryPlan plan = {std::vector<std::int64_t>(order.size(), kUnplaced), 0};
    for (const std::size_t buffer : order) {
      std::int64_t offset = 0;
      for (std::int64_t before = kUnplaced; before != offset;) {
        before = offset;
        for (const Neighbour& other : neighbours_[buffer]) {
          const std::int64_t at = plan.offsets[other.buffer];
          if (at != kUnplaced) offset = next_offset(buffer, offset, other, at);
        }
      }
      plan.offsets[buffer] = offset;
      plan.bytes = std::max(plan.bytes, offset + sizes_[buffer]);
    }
    return plan;
  }

 private:
  struct Neighbour {
    std::size_t buffer;
    const Overlap* overlap;
  };

  /// The lowest offset from `offset` up that suits a neighbour placed `at`.
  std::int64_t next_offset(std::size_t buffer, std::int64_t offset, const Neighbour& other,
                           std::int64_t at) const {
    const std::int64_t end = at + sizes_[other.buffer];
    if (offset + sizes_[buffer] <= at || offset >= end) return offset;
    if (other.overlap == nullptr) return end;
    const std::int64_t granule = std::lcm(other.overlap->granule, kScratchAlignment);
    if (other.overlap->input == buffer) {
      return std::min(at + round_up(std::max(offset - at, other.overlap->lead), granule), end);
    }
    const std::int64_t lead = (at - offset) / granule * granule;
    return offset <= at && lead >= other.overlap->lead ? at - lead : end;
  }

  std::vector<std::int64_t> sizes_;
  std::vector<std::vector<Neighbour>> neighbours_;
  std::size_t work_ = 1;
};

template <typename Key>
Order sorted_by(const std::vector<Buffer>& buffers, Key key) {
  Order order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return key(buffers[a]) < key(buffers[b]); });
  return order;
}

/// Moves one buffer at a time, and keeps each order that is no worse.
MemoryPlan improve(const Placer& placer, Order order) {
  constexpr std::size_t kWork = 2'000'000;
  std::mt19937 random;  // The standard fixes its default seed and its sequence.
  MemoryPlan best = placer.place(order);
  const std::size_t tries = std::min(kWork / placer.work(), 10 * order.size() * order.size());
  for (std::size_t attempt = 0; attempt < tries; ++attempt) {
    Order changed = order;
    const auto from = changed.begin() + static_cast<std::ptrdiff_t>(random() % order.size());
    const std::size_t moved = *from;
    changed.erase(from);
    changed.insert(changed.begin() + static_cast<std::ptrdiff_t>(random() % order.size()), moved);
    MemoryPlan plan = placer.place(changed);
    if (plan.bytes > best.bytes) continue;
    order = std::move(changed);
    best = std::move(plan);
  }
  return best;
}

}  // namespace

MemoryPlan plan_memory(const MemoryNeeds& needs) {
  const Placer placer(needs);
  // Largest first packs well. Latest first stacks each input just above its output.
  const MemoryPlan by_size =
      improve(placer, sorted_by(needs.buffers, [](const Buffer& b) { return -b.bytes; }));
  const MemoryPlan by_time =
      improve(placer, sorted_by(needs.buffers, [](const Buffer& b) { return -b.last; }));
  return by_time.bytes < by_size.bytes ? by_time : by_size;
}

bool is_safe(const MemoryPlan& plan, const MemoryNeeds& needs) {
  const auto end = [&](std::size_t i) { return plan.offsets[i] + needs.buffers[i].bytes; };
  for (std::size_t a = 0; a < needs.buffers.size(); ++a) {
    if (plan.offsets[a] < 0 || end(a) > plan.bytes) return false;
    for (std::size_t b = 0; b < a; ++b) {
      if (!live_together(needs.buffers[a], needs.buffers[b])) continue;
      if (end(a) <= plan.offsets[b] || end(b) <= plan.offsets[a]) continue;
      const Overlap* const overlap = find_overlap(needs, a, b);
      if (overlap == nullptr) return false;
      if (plan.offsets[overlap->output] + overlap->lead > plan.offsets[overlap->input])
        return false;
    }
  }
  return true;
}

}  // namespace kilonet::compiler
