#include "host/live_trainer.hpp"

#include "support/refusal.hpp"

namespace kilonet::compiler {

using harness::Order;

LiveTrainer::LiveTrainer(const Program& program, const HeaderOptions& options,
                         const std::string& checkpoint)
    : directory_(program, options),
      harness_({directory_.build(host_compiler(), "train.cpp", {}), checkpoint}) {}

std::uint32_t LiveTrainer::keep(const std::vector<Floats>& inputs, const Floats& values,
                                int label) {
  const Order order = {Order::kKeep, 0, static_cast<std::uint32_t>(values.size()), label};
  harness_.send(&order, sizeof order);
  for (const Floats& input : inputs) harness_.send(input);
  harness_.send(values);
  if (const Status status = answer(); status != Status::kOk) refuse("{}", to_string(status));
  return kept_++;
}

Score LiveTrainer::obey(Order::Kind kind, std::uint32_t sample) {
  const Order order = {kind, sample};
  harness_.send(&order, sizeof order);
  return answer();
}

Score LiveTrainer::answer() {
  const auto [score, epoch] =
      elements_of<harness::Answer>(harness_.receive(sizeof(harness::Answer))).front();
  epoch_ = epoch;
  return score;
}

}  // namespace kilonet::compiler
