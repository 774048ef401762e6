// Runs a model on the device and with Kilonet's own kernels, and compares the outputs.
#include <algorithm>
#include <cstdio>
#include <random>

#include "driver.hpp"
#include "offered.hpp"

int main() {
  using Accelerated =
      offered::Model<kilonet::Context<example::Device>, kilonet::Accelerator<example::Driver>>;
  static example::Device device;
  static Accelerated accelerated;
  static offered::Model<> plain;
  accelerated.set_context(device);

  int taken = 0;
  for (int layer = 0; layer < Accelerated::kLayerCount; ++layer)
    taken += Accelerated::is_offloaded(layer) ? 1 : 0;
  std::printf("the device takes %d of %d layers\n", taken, Accelerated::kLayerCount);

  constexpr std::size_t kFrames = 10;
  std::minstd_rand random;
  for (std::size_t frame = 0; frame < kFrames; ++frame) {
    for (std::size_t i = 0; i < plain.input().size(); ++i)
      plain.input()[i] = accelerated.input()[i] = static_cast<std::int8_t>(random() >> 8);
    plain.run();
    if (const kilonet::Status status = accelerated.run(); status != kilonet::Status::kOk) {
      std::fprintf(stderr, "error: %s\n", to_string(status));
      return 1;
    }
    if (std::equal(plain.output().begin(), plain.output().end(), accelerated.output().begin()))
      continue;
    std::fprintf(stderr, "error: frame %zu differs\n", frame);
    return 1;
  }
  std::printf("%zu frames agree; each took %zu commands and %zu bytes of DMA\n", kFrames,
              device.commands() / kFrames, device.copied_bytes() / kFrames);
}
