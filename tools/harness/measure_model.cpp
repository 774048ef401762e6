// Firmware behind `kilonet profile`: prints the cycles of the second run() that gives an output.
#include <cstddef>
#include <utility>

#include "board.hpp"
#include "net.hpp"
#include "noise.hpp"

namespace {

using Model = net::Model<>;
Model model;

template <std::size_t... I>
void write_inputs(std::index_sequence<I...> /*inputs*/) {
  (harness::write_noise<Model::Input<I>>(model.input<I>().data()), ...);
}

/// The assembly statement stands for a reader of the outputs, or they need not be computed.
[[gnu::noinline]] kilonet::Status run() {
  const kilonet::Status status = model.run();
  asm volatile("" : : "r"(&model) : "memory");
  return status;
}

}  // namespace

int firmware_main() {
  std::uint32_t cycles = 0;
  for (int passes = 0; passes < 2;) {
    write_inputs(std::make_index_sequence<Model::kInputCount>());
    const std::uint32_t start = board::cycles();
    if (run() != kilonet::Status::kOk) return 1;
    cycles = board::cycles() - start;
    if (harness::gave_output(model, std::make_index_sequence<Model::kOutputCount>())) ++passes;
  }
  board::print_number(cycles);
  board::print("\n");
  return 0;
}
