// Firmware behind `kilonet profile --split`: the model on one core, from and to the same buffers.
#include "frames.hpp"

namespace {

using Model = net::Model<>;
Model model;
harness::Buffers buffers;
harness::Arrivals arrivals;

}  // namespace

int firmware_main() {
  for (std::uint32_t& arrival : arrivals.cycles) {
    if (harness::Ports::run(model, buffers.inputs, buffers.outputs) != kilonet::Status::kOk)
      return 1;
    asm volatile("" : : "r"(&buffers) : "memory");  // Stands for a reader of the outputs.
    arrival = board::cycles();
  }
  arrivals.print();
  return 0;
}
