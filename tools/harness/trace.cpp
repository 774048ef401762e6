// The program behind `kilonet verify`. For each run it reads a byte that asks for a reset, and the
// inputs as floats. It writes the raw inputs, each step's first output as it lies, and the outputs.
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "net.hpp"

namespace {

using Model = net::Model<kilonet::Taps>;
Model model;

template <typename View>
void write(View values) {
  std::fwrite(values.data(), sizeof values[0], values.size(), stdout);
}

void write_layer(void* /*context*/, const kilonet::LayerOutput& output) {
  std::fwrite(output.stored, static_cast<std::size_t>(output.info.bytes()), 1, stdout);
}

template <std::size_t I>
void read_input() {
  static float values[Model::Input<I>::kSize];
  if (std::fread(values, sizeof values, 1, stdin) != 1) std::exit(1);
  model.set_input<I>(values);
}

template <std::size_t... In, std::size_t... Out>
void run(std::index_sequence<In...> /*inputs*/, std::index_sequence<Out...> /*outputs*/) {
  (read_input<In>(), ...);
  (write(model.input<In>()), ...);
  if (model.run() != kilonet::Status::kOk) std::exit(1);
  (write(model.output<Out>()), ...);
  std::fflush(stdout);
}

}  // namespace

int main() {
  model.set_tap(write_layer);
  for (int resets = 0; (resets = std::getchar()) != EOF;) {
    if (resets != 0) model.reset();
    run(std::make_index_sequence<Model::kInputCount>(),
        std::make_index_sequence<Model::kOutputCount>());
  }
}
