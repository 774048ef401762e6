#include "emit/totals.hpp"

#include "schedule/manifest.hpp"
#include "train/head.hpp"

namespace kilonet::compiler {

std::int64_t weight_bytes(const Program& program) {
  auto bytes =
      static_cast<std::int64_t>(program.groups.empty() ? manifest_of(program).image.size() : 0);
  for (const Step& step : program.steps) bytes += step.layer.offer ? step.weight_bytes() : 0;
  for (const Program& group : program.groups) bytes += weight_bytes(group);
  return bytes + (program.head ? weight_bytes(program.head->forward) : 0);
}

std::int64_t total_macs(const Program& program) {
  std::int64_t macs = 0;
  for (const Step& step : program.steps) macs += step.layer.macs;
  for (const Program& group : program.groups) macs += total_macs(group);
  if (program.head) {
    for (const HeadLayer& layer : program.head->layers) macs += layer.macs;
  }
  return macs;
}

double estimated_cycles(const Program& program) {
  double cycles = 0;
  for (const Step& step : program.steps) cycles += step.cycles;
  for (const Program& group : program.groups) cycles += estimated_cycles(group);
  return cycles;
}

}  // namespace kilonet::compiler
