// The program behind `kilonet train`. It answers each order on its standard input. Its argument is
// the checkpoint's file.
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <utility>
#include <vector>

#include "kilonet/train/file_storage.hpp"
#include "net.hpp"
#include "orders.hpp"

namespace {

using harness::Order;
using Trainer = net::Trainer<>;
Trainer trainer;

struct Sample {
  Trainer::Features features;
  std::vector<float> values;
  std::int32_t label;

  kilonet::Target target() const { return values.empty() ? kilonet::Target(label) : values; }
};
std::deque<Sample> samples;

std::vector<float> read_floats(std::size_t count) {
  std::vector<float> values(count);
  if (count != 0 && std::fread(values.data(), sizeof(float), count, stdin) != count) std::exit(1);
  return values;
}

template <std::size_t... I>
kilonet::Status keep(const Order& order, std::index_sequence<I...> /*inputs*/) {
  trainer.reset();
  (trainer.set_input<I>(read_floats(Trainer::Input<I>::kSize).data()), ...);
  const kilonet::Status status = trainer.run();
  Sample& sample = samples.emplace_back();
  sample.features = trainer.features();
  sample.values = read_floats(order.count);
  sample.label = order.label;
  return status;
}

kilonet::Score obey(const Order& order, const char* checkpoint) {
  switch (order.kind) {
    case Order::kKeep:
      return {keep(order, std::make_index_sequence<Trainer::kInputCount>())};
    case Order::kEndEpoch:
      return {trainer.end_epoch()};
    case Order::kLoad:
      return {trainer.load(kilonet::FileStorage(checkpoint))};
    case Order::kSave:
      return {trainer.save(kilonet::FileStorage(checkpoint))};
    default:
      const Sample& sample = samples[order.sample];
      trainer.run(sample.features);
      return order.kind == Order::kLearn ? trainer.learn(sample.target())
                                         : trainer.validate(sample.target());
  }
}

}  // namespace

int main(int /*count*/, char** arguments) {
  for (Order order = {}; std::fread(&order, sizeof order, 1, stdin) == 1;) {
    const harness::Answer answer = {obey(order, arguments[1]), trainer.epoch()};
    if (std::fwrite(&answer, sizeof answer, 1, stdout) != 1 || std::fflush(stdout) != 0) return 1;
  }
}
