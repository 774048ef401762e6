// Firmware behind `kilonet profile`: prints the cycles of each step of a second run.
#include <cstddef>

#include "board.hpp"
#include "net.hpp"
#include "noise.hpp"

namespace {

using Graph = net::detail::Graph;
kilonet::ScratchArea<Graph::kScratchBytes + 1> scratch;
kilonet::ScratchArea<Graph::kStateBytes + 1> state;
kilonet::ScratchArea<Graph::kPortBytes + 1> ports;
constexpr kilonet::detail::Memory kMemory = {scratch.bytes, state.bytes, ports.bytes};
std::uint32_t cycles[Graph::Steps::kSize + 1];

template <typename... Ports>
void write_inputs(kilonet::List<Ports...> /*inputs*/) {
  (harness::write_noise<Ports>(Ports::Place::address(Graph::constants(), kMemory)), ...);
}

template <typename Step>
std::uint32_t time_step() {
  const std::uint32_t start = board::cycles();
  Step::run(Graph::constants(), kMemory);
  asm volatile("" : : "r"(&scratch), "r"(&state), "r"(&ports) : "memory");
  return board::cycles() - start;
}

template <typename... Steps>
[[gnu::noinline]] void time_steps(kilonet::List<Steps...> /*steps*/) {
  [[maybe_unused]] std::uint32_t* next = cycles;
  [[maybe_unused]] const char in_order[] = {'\0', (*next++ = time_step<Steps>(), '\0')...};
}

}  // namespace

int firmware_main() {
  kilonet::detail::run_all(Graph::Starts{}, Graph::constants(), kMemory);
  for (int pass = 0; pass < 2; ++pass) {
    write_inputs(Graph::Inputs{});
    time_steps(Graph::Steps{});
  }
  for (std::size_t step = 0; step != Graph::Steps::kSize; ++step) {
    board::print_number(cycles[step]);
    board::print("\n");
  }
  return 0;
}
