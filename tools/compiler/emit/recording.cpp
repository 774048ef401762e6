#include "emit/recording.hpp"

#include <algorithm>
#include <cmath>

#include "emit/header.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

std::vector<Tensor> recorded_tensors(const Program& program) {
  std::vector<Tensor> tensors;
  tensors.reserve(program.inputs.size() + program.steps.size() + program.outputs.size());
  for (const Port& port : program.inputs) tensors.push_back(port.tensor);
  for (const Step& step : program.steps) tensors.push_back(step.output);
  for (const Port& port : program.outputs) tensors.push_back(port.tensor);
  return tensors;
}

float tolerance_of(const Recording& recording, std::size_t tensor) {
  float largest = 0;
  for (const RecordedSample& sample : recording) {
    for (const float value : elements_of<float>(sample.tensors[tensor])) {
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
  }
  return 1e-4F * largest;
}

std::uint64_t build_hash(const Program& program) { return hash_of(emit_header(program, {})); }

std::uint64_t samples_hash(const Program& program, const Recording& recording) {
  std::string bytes;
  for (const RecordedSample& sample : recording) {
    bytes += sample.resets ? '1' : '0';
    for (std::size_t i = 0; i < program.inputs.size(); ++i) bytes += sample.tensors[i];
  }
  return hash_of(bytes);
}

}  // namespace kilonet::compiler
