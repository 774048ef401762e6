// The program behind `kilonet verify`. For each run it reads a byte that asks for a reset, and the
// inputs as floats. It writes the raw inputs, each step's first output, and the outputs.
#include <cstdio>
#include <cstdlib>

#include "net.hpp"

namespace {

using Graph = net::detail::Graph;

kilonet::ScratchArea<Graph::kScratchBytes + 1> scratch;
kilonet::ScratchArea<Graph::kStateBytes + 1> state;
kilonet::ScratchArea<Graph::kPortBytes + 1> ports;
constexpr kilonet::detail::Memory kMemory = {scratch.bytes, state.bytes, ports.bytes};

template <typename Tensor, typename Place = typename Tensor::Place>
void write() {
  std::fwrite(Place::address(Graph::constants(), kMemory), Tensor::kBytes, 1, stdout);
}

template <typename Port>
void read() {
  static float values[Port::kSize];
  if (std::fread(values, sizeof values, 1, stdin) != 1) std::exit(1);
  kilonet::detail::write_input<Port>(values, Port::Place::address(Graph::constants(), kMemory));
}

template <typename... Inputs, typename... Steps, typename... Outputs>
void run(kilonet::List<Inputs...> /*inputs*/, kilonet::List<Steps...> /*steps*/,
         kilonet::List<Outputs...> /*outputs*/) {
  (read<Inputs>(), ...);
  (write<Inputs>(), ...);
  [[maybe_unused]] const char in_order[] = {
      '\0', (Steps::run(Graph::constants(), kMemory),
             write<typename Steps::Output, typename Steps::OutputPlace>(), '\0')...};
  (write<Outputs>(), ...);
  std::fflush(stdout);
}

}  // namespace

int main() {
  std::uint32_t runs = 0;
  for (int resets = 0; (resets = std::getchar()) != EOF; ++runs) {
    if (resets != 0 || runs == Graph::kResetPeriod) runs = 0;
    if (runs == 0) kilonet::detail::run_all(Graph::Starts{}, Graph::constants(), kMemory);
    run(Graph::Inputs{}, Graph::Steps{}, Graph::Outputs{});
  }
}
