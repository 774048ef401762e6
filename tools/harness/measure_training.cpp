// Firmware behind `kilonet profile --train`: prints the cycles of the second run(), learn() and
// update().
#include <cstddef>
#include <utility>

#include "board.hpp"
#include "net.hpp"
#include "noise.hpp"

namespace {

using Trainer = net::Trainer<>;
Trainer trainer;

template <std::size_t... I>
void write_inputs(std::index_sequence<I...> /*inputs*/) {
  (harness::write_noise<Trainer::Input<I>>(trainer.input<I>().data()), ...);
}

template <typename Work>
[[gnu::noinline]] std::uint32_t cycles_of(Work work, kilonet::Status& failure) {
  const std::uint32_t start = board::cycles();
  const kilonet::Status status = work();
  asm volatile("" : : "r"(&trainer) : "memory");
  const std::uint32_t cycles = board::cycles() - start;
  if (status != kilonet::Status::kOk) failure = status;
  return cycles;
}

}  // namespace

int firmware_main() {
  kilonet::TrainOptions options = trainer.options();
  options.batch_size = 2;  // Or learn() would update.
  kilonet::Status failure = trainer.configure(options);
  std::uint32_t cycles[3] = {};
  for (int pass = 0; pass < 2; ++pass) {
    write_inputs(std::make_index_sequence<Trainer::kInputCount>());
    cycles[0] = cycles_of([] { return trainer.run(); }, failure);
    cycles[1] = cycles_of([] { return trainer.learn(0).status; }, failure);
    cycles[2] = cycles_of([] { return trainer.update(); }, failure);
  }
  if (failure != kilonet::Status::kOk) {
    board::print(kilonet::to_string(failure));
    return 1;
  }
  for (const std::uint32_t count : cycles) {
    board::print_number(count);
    board::print("\n");
  }
  return 0;
}
