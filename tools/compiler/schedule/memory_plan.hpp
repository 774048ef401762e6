// Gives each buffer an offset in scratch. It sees only sizes, lifetimes and permitted overlaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kilonet::compiler {

/// Live from step `first` to step `last`, inclusive.
struct Buffer {
  std::int64_t bytes;
  int first;
  int last;
};

/// `output` may overlap `input`, which its step is the last to read, if it starts at least `lead`
/// bytes before it, and a multiple of `granule`.
struct Overlap {
  std::size_t output;
  std::size_t input;
  std::int64_t lead;
  std::int64_t granule = 1;
};

struct MemoryNeeds {
  std::vector<Buffer> buffers;
  std::vector<Overlap> overlaps;
};

struct MemoryPlan {
  /// Multiples of kScratchAlignment, as is `bytes`.
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

/// The smallest plan that a bounded search finds. The same needs always give the same plan.
MemoryPlan plan_memory(const MemoryNeeds& needs);

/// Whether buffers that are live together stay apart, except as permitted.
bool is_safe(const MemoryPlan& plan, const MemoryNeeds& needs);

}  // namespace kilonet::compiler
