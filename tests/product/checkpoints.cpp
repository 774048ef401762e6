// Saves, cuts and loads. It prints each claim that does not hold, and then "done".
#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "claim.hpp"
#include "learner.hpp"
#include "same_bytes.hpp"
#include "small.hpp"
#include "small_biases.hpp"

namespace {

using kilonet::Optimiser;
using kilonet::Status;
using testing::claim;
using Trainer = small::Trainer<>;
constexpr std::size_t kRow = kilonet::kStorageRowBytes;

struct alignas(kRow) Rows {
  unsigned char bytes[Trainer::kStorageBytes];
};
Rows flash;

/// The power goes after so many more bytes.
std::size_t power = SIZE_MAX;
/// What a row holds before it is written, or -1 if it keeps its bytes as a file does.
int erased = 0;

bool write_row(std::uintptr_t address, const std::uint32_t* words) {
  unsigned char* const row = flash.bytes + (address - reinterpret_cast<std::uintptr_t>(&flash));
  const std::size_t count = power < kRow ? power : kRow;
  if (erased >= 0) std::memset(row, erased, kRow);
  std::memcpy(row, words, count);
  power -= count;
  return count == kRow;
}

constexpr kilonet::FlashRows kStorage(&flash, sizeof flash, write_row);

template <typename Any>
void learn(Any& trainer, int first, int end) {
  constexpr int kSize = Any::template Input<>::kSize;
  for (int sample = first; sample < end; ++sample) {
    float values[kSize];
    for (int i = 0; i < kSize; ++i) values[i] = testing::noise_at(sample * kSize + i);
    trainer.set_input(values);
    trainer.run();
    claim(trainer.learn(sample % 5) == Status::kOk, "it learns\n");
  }
}

template <typename A, typename B>
bool agree(A& a, B& b) {
  return std::equal(a.weights().begin(), a.weights().end(), b.weights().begin()) &&
         a.epoch() == b.epoch() && a.pending() == b.pending();
}

/// In the middle of a batch of 3, and at its end.
template <Optimiser Most>
void going_on_gives_an_unbroken_run() {
  for (const int stop : {4, 6}) {
    small::Trainer<Most> unbroken;
    learn(unbroken, 0, stop);
    flash = {};
    claim(unbroken.save(kStorage) == Status::kOk, "it saves\n");
    learn(unbroken, stop, 12);
    small::Trainer<Most> resumed;
    claim(resumed.load(kStorage) == Status::kOk && !agree(resumed, unbroken), "it loads\n");
    learn(resumed, stop, 12);
    claim(agree(resumed, unbroken) && resumed.step() == 4, "it goes on as if unbroken\n");
  }
}

/// Each save in turn, as their sizes and slots differ. After the cut, the next save must work too.
void a_cut_loses_nothing(std::size_t stride) {
  flash = {};
  Trainer old;
  for (int save = 0; save < 4; ++save) {
    Trainer latest = old;
    learn(latest, 2 * save, 2 * save + 2);
    const Rows before = flash;
    Status saved = Status::kStorageFailed;
    for (std::size_t cut = 0; saved != Status::kOk && cut < sizeof flash; cut += stride) {
      flash = before;
      power = cut;
      saved = latest.save(kStorage);
      power = SIZE_MAX;
      Trainer restarted;
      const Status loaded = restarted.load(kStorage);
      claim(loaded == Status::kOk || (save == 0 && saved != Status::kOk), "a cut leaves one\n");
      claim(agree(restarted, latest) || (saved != Status::kOk && agree(restarted, old)),
            "a cut leaves the old or the new\n");
      claim(latest.save(kStorage) == Status::kOk && restarted.load(kStorage) == Status::kOk &&
                agree(restarted, latest),
            "a save after a cut works\n");
    }
    claim(saved == Status::kOk, "a save ends\n");
    flash = before;
    latest.save(kStorage);
    old = latest;
  }
}

void refusals_change_nothing() {
  flash = {};
  Trainer trainer;
  claim(trainer.load(kStorage) == Status::kNoCheckpoint, "blank flash has no checkpoint\n");
  learn(trainer, 0, 3);
  claim(
      trainer.save(kilonet::FlashRows(&flash, sizeof flash - kRow, write_row)) == Status::kTooSmall,
      "it needs two slots\n");
  claim(trainer.save(kilonet::FlashRows(flash.bytes + 4, sizeof flash, write_row)) ==
            Status::kMisaligned,
        "it needs whole rows\n");
  const auto forgetful = [](std::uintptr_t, const std::uint32_t*) { return true; };
  claim(trainer.save(kilonet::FlashRows(&flash, sizeof flash, forgetful)) == Status::kStorageFailed,
        "it reads back what it wrote\n");
  trainer.save(kStorage);

  static learner::Trainer<> other_model;
  small_biases::Trainer<> other_layers;
  claim(other_model.load(kStorage) == Status::kOtherModel, "another model refuses it\n");
  claim(other_layers.load(kStorage) == Status::kOtherModel &&
            other_layers.save(kStorage) == Status::kOtherModel,
        "other layers neither load nor replace it\n");

  Trainer fresh;
  Trainer restarted;
  flash.bytes[100] ^= 1;
  claim(restarted.load(kStorage) == Status::kDamaged && agree(restarted, fresh),
        "a wrong bit is found\n");
  flash.bytes[100] ^= 1;
  small::Trainer<Optimiser::kSgd> plain;
  claim(plain.load(kStorage) == Status::kOk && agree(plain, trainer),
        "a trainer with no room for moments takes the weights\n");

  trainer.save(kStorage);
  claim(Trainer::erase(kStorage) == Status::kOk &&
            restarted.load(kStorage) == Status::kNoCheckpoint &&
            other_layers.save(kStorage) == Status::kOk,
        "erasing frees the storage\n");
}

void ports_are_those_of_a_model() {
  static_assert(Trainer::kOutputCount == 1);
  Trainer trainer;
  learn(trainer, 0, 1);
  trainer.run(Trainer::Features{});
  claim(trainer.output<0>()[1] == trainer.output_value<0>(1), "an output takes an index\n");
  claim(trainer.input_quantisation<0>().scale == Trainer::Input<0>::kScale, "its input's scale\n");
}

}  // namespace

int firmware_main() {
  ports_are_those_of_a_model();
  going_on_gives_an_unbroken_run<Optimiser::kSgd>();
  going_on_gives_an_unbroken_run<Optimiser::kMomentum>();
  going_on_gives_an_unbroken_run<Optimiser::kAdam>();
  refusals_change_nothing();
  for (const int before : {-1, 0, 0xFF}) {
    erased = before;
#ifdef __arm__
    a_cut_loses_nothing(397);
#else
    a_cut_loses_nothing(1);
#endif
  }
  testing::print("done\n");
  return 0;
}
