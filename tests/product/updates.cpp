// An updatable model with state, `updated`, and a file of other weights for it. It prints the
// claims that do not hold.
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "claim.hpp"
#include "updated.hpp"

extern const unsigned char* const kRetrained;

namespace {

using kilonet::Status;
using testing::claim;
using Model = updated::Model<>;

constexpr std::size_t kFileBytes = 32 + Model::kWeightBytes;

Model model;
alignas(8) unsigned char slot[kFileBytes + 8];

float step() {
  float values[Model::Input<>::kSize];
  for (float& value : values) value = 0.5F;
  model.set_input(values);
  model.run();
  return model.output_value(0);
}

float first_step() {
  model.reset();
  return step();
}

void faults_are_refused() {
  const float before = first_step();
  const float next = step();
  first_step();
  std::memcpy(slot, kRetrained, kFileBytes);
  int accepted = 0;
  for (std::size_t bit = 0; bit < 8 * kFileBytes; ++bit) {
    const auto flip = [&] { slot[bit / 8] ^= static_cast<unsigned char>(1U << bit % 8); };
    flip();
    if (model.load(slot, sizeof slot) == Status::kOk) ++accepted;
    flip();
  }
  claim(accepted == 0, "a flipped bit\n");
  // A cut file ends where its memory does, as far as alignment lets it.
  for (std::size_t size = 0; size < kFileBytes; ++size) {
    unsigned char* const start = slot + (sizeof slot - size) / 8 * 8;
    std::memcpy(start, kRetrained, size);
    claim(model.load(start, size) == Status::kTooSmall, "a cut file\n");
  }
  claim(step() == next, "a refusal keeps the state\n");
  claim(first_step() == before, "a refusal keeps the weights\n");
}

Status load_with(std::size_t index, unsigned char byte) {
  std::memcpy(slot, kRetrained, kFileBytes);
  slot[index] = byte;
  return model.load(slot, kFileBytes);
}

void each_fault_has_its_status() {
  claim(model.load(nullptr, kFileBytes) == Status::kTooSmall, "null\n");
  claim(model.load(slot + 4, kFileBytes) == Status::kMisaligned, "misaligned\n");
  claim(load_with(0, 0xFF) == Status::kDamaged, "magic\n");
  claim(load_with(8, 2) == Status::kOtherVersion, "version\n");
  claim(load_with(16, kRetrained[16] ^ 1U) == Status::kOtherModel, "structure hash\n");
  claim(load_with(40, kRetrained[40] ^ 1U) == Status::kDamaged, "CRC\n");
}

}  // namespace

int firmware_main() {
  Model::State old_state;
  const float built_in = first_step();
  model.save_state(old_state);
  claim(model.model_hash() == updated::kModelHash, "own hash\n");
  each_fault_has_its_status();

  claim(model.load(kRetrained, kFileBytes + 100) == Status::kOk, "loads\n");
  const float retrained = step();
  claim(retrained != built_in, "other weights\n");
  claim(first_step() == retrained, "load resets the state\n");
  claim(model.model_hash() != updated::kModelHash, "loaded hash\n");
  claim(model.restore_state(old_state) == Status::kOtherModel, "state of other weights\n");
  faults_are_refused();

  model.unload();
  claim(step() == built_in, "unload\n");
  claim(model.restore_state(old_state) == Status::kOk, "state of its own weights\n");
  return 0;
}
