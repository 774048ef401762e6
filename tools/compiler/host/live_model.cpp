#include "host/live_model.hpp"

namespace kilonet::compiler {
namespace {

Floats real_output(const Port& port, std::string raw) {
  Tensor tensor = port.tensor;
  tensor.data = std::move(raw);
  if (!port.conversions) return tensor.floats();
  Floats values;
  for (const std::int64_t value : tensor.integers()) {
    const Conversion conversion = port.conversions->at(values.size());
    values.push_back(conversion.scale * static_cast<float>(value) + conversion.offset);
  }
  return values;
}

}  // namespace

LiveModel::LiveModel(const Program& program)
    : program_(program),
      directory_(program, {}),
      harness_({directory_.build(host_compiler(), "trace.cpp", {})}) {}

Trace LiveModel::run(const std::vector<Floats>& inputs, bool resets) {
  std::vector<std::string> raw = run_raw(inputs, resets);
  auto next = raw.begin();
  const auto real = [&](Tensor tensor) {
    tensor.data = std::move(*next++);
    return tensor.floats();
  };
  Trace trace;
  for (const Port& port : program_.inputs) trace.inputs.push_back(real(port.tensor));
  for (const Step& step : program_.steps) trace.steps.push_back(real(step.output));
  for (const Port& port : program_.outputs) trace.outputs.push_back(real_output(port, *next++));
  return trace;
}

std::vector<std::string> LiveModel::run_raw(const std::vector<Floats>& inputs, bool resets) {
  harness_.send(&resets, 1);
  for (const Floats& values : inputs) harness_.send(values);
  std::vector<std::string> raw;
  raw.reserve(program_.inputs.size() + program_.steps.size() + program_.outputs.size());
  for (const Port& port : program_.inputs) raw.push_back(harness_.receive(port.tensor.bytes()));
  for (const Step& step : program_.steps) raw.push_back(harness_.receive(step.output.bytes()));
  for (const Port& port : program_.outputs) raw.push_back(harness_.receive(port.tensor.bytes()));
  return raw;
}

}  // namespace kilonet::compiler
