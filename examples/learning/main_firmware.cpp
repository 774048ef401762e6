// A sensor's axes are swapped, and the model no longer reads digits. Its last layer learns them
// again from 160 images, and what it has learnt outlives a restart.
#include <cstdint>
#include <cstring>
#include <iterator>

#include "board.hpp"
#include "images.hpp"
#include "learner.hpp"

namespace {

using images::kImages;
using Trainer = learner::Trainer<>;

constexpr int kLessons = 160;
constexpr int kEpochs = 12;

Trainer trainer;
/// The frozen layers run once for each image, not once in each epoch.
Trainer::Features features[kLessons];

/// The simulator cannot write its flash, so RAM stands in for it.
alignas(kilonet::kStorageRowBytes) std::uint8_t flash[Trainer::kStorageBytes];

bool write_row(std::uintptr_t address, const std::uint32_t* words) {
  std::memcpy(flash + (address - reinterpret_cast<std::uintptr_t>(flash)), words,
              kilonet::kStorageRowBytes);
  return true;
}

enum class Axes { kUpright, kSwapped };

void look_at(const images::Image& image, Axes axes) {
  float pixels[64];
  for (int i = 0; i < 64; ++i) {
    const char letter = image.pixels[axes == Axes::kSwapped ? i % 8 * 8 + i / 8 : i];
    pixels[i] = static_cast<float>(letter - 'a') / 16;
  }
  trainer.set_input(pixels);
  trainer.run();
}

/// On the images that it does not learn from.
void print_accuracy(const char* when, Axes axes) {
  kilonet::Metrics metrics;
  for (std::size_t i = kLessons; i < std::size(kImages); ++i) {
    look_at(kImages[i], axes);
    metrics.add(trainer.validate(kImages[i].label));
  }
  board::print(when);
  board::print_number(static_cast<std::uint32_t>(100 * metrics.accuracy()));
  board::print("%\n");
}

kilonet::Status learn(const kilonet::FlashRows& storage) {
  for (int i = 0; i < kLessons; ++i) {
    look_at(kImages[i], Axes::kSwapped);
    features[i] = trainer.features();
  }
  kilonet::Status status = kilonet::Status::kOk;
  while (status == kilonet::Status::kOk && trainer.epoch() < kEpochs) {
    for (int i = 0; status == kilonet::Status::kOk && i < kLessons; ++i) {
      trainer.run(features[i]);
      status = trainer.learn(kImages[i].label);
    }
    if (status == kilonet::Status::kOk) status = trainer.end_epoch();
  }
  return status == kilonet::Status::kOk ? trainer.save(storage) : status;
}

}  // namespace

int firmware_main() {
  const kilonet::FlashRows storage(flash, sizeof flash, write_row);
  print_accuracy("as delivered      ", Axes::kUpright);
  print_accuracy("axes swapped      ", Axes::kSwapped);
  kilonet::Status status = learn(storage);
  print_accuracy("after learning    ", Axes::kSwapped);

  trainer.forget();  // As a power cut would.
  if (status == kilonet::Status::kOk) status = trainer.load(storage);
  print_accuracy("after a restart   ", Axes::kSwapped);
  if (status != kilonet::Status::kOk) board::print(kilonet::to_string(status));
  return static_cast<int>(status);
}
