// What the targets for models share.
#pragma once

#include <algorithm>
#include <random>

#include "emit/header.hpp"
#include "import/import.hpp"
#include "passes/passes.hpp"
#include "target.hpp"

namespace kilonet::compiler {

/// From the file to the header. A large model is only imported, since it would take seconds.
inline void compile_file(const Path& path, Graph (*import)(ModelFile&) = import_model) {
  constexpr std::int64_t kMostValues = 1 << 20;
  ModelFile file(path);
  Graph graph = import(file);
  std::int64_t values = 0;
  for (const Tensor& tensor : graph.tensors) values += 256 + tensor.size();
  if (values > kMostValues) return;
  ScheduleOptions options;
  options.target = kTargets[file.bytes().size() % std::size(kTargets)];
  emit_header(schedule(simplify(std::move(graph)), options), {"net", "", "", 0});
}

/// Chooses for a mutation that keeps a file's syntax whole.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(std::size_t end) { return static_cast<int>(random_() % end); }

  /// Mostly small, or else at an edge of some type.
  std::int64_t integer() {
    if (below(4) != 0) return below(12) - 3;
    const std::int64_t edge = (std::int64_t{1} << below(63)) - below(2);
    return below(16) == 0 ? INT64_MAX : below(3) == 0 ? -edge : edge;
  }

  float real() {
    constexpr float kReals[] = {0, -1, 0.5F, 1e-40F, 1e9F, -1e30F, 3e38F, INFINITY, NAN};
    return kReals[below(std::size(kReals))];
  }

 private:
  std::minstd_rand random_;
};

/// The new size of a mutator's `data`, which stays as it was if `bytes` are too many.
inline std::size_t put_mutant(const std::string& bytes, std::uint8_t* data, std::size_t size,
                              std::size_t most) {
  if (bytes.size() > most) return size;
  std::copy(bytes.begin(), bytes.end(), data);
  return bytes.size();
}

}  // namespace kilonet::compiler
