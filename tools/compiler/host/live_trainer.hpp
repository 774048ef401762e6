#pragma once

#include <optional>
#include <string>

#include "../../harness/orders.hpp"
#include "host/harness_process.hpp"

namespace kilonet::compiler {

/// A generated trainer that runs on this machine. It keeps the features of its samples.
class LiveTrainer {
 public:
  LiveTrainer(const Program& program, const HeaderOptions& options, const std::string& checkpoint);

  /// With no `values`, the target is `label`. Returns the sample's index.
  std::uint32_t keep(const std::vector<Floats>& inputs, const Floats& values, int label);

  Score obey(harness::Order::Kind kind, std::uint32_t sample = 0);
  std::uint32_t epoch() const { return epoch_; }

 private:
  Score answer();

  BuildDirectory directory_;
  HarnessProcess harness_;
  std::uint32_t kept_ = 0;
  std::uint32_t epoch_ = 0;
};

}  // namespace kilonet::compiler
