// Plays a script of trainer_script.py on a trainer, on the host or as firmware.
#pragma once

#include <cstdint>
#include <cstring>

#include "kilonet/train/trainer.hpp"
#include "print_outputs.hpp"

namespace testing {

/// Each answers with a line: its number, and floats in hex.
enum class Command {
  kEnd,
  kConfigure,
  kForget,
  kRun,
  kKeep,
  kRunKept,
  kLearn,
  kValidate,
  kUpdate,
  kCounts,
  kTensors,
  kWeights,
  kGradients,
  kDifferences
};

class Script {
 public:
  explicit Script(const std::uint32_t* words) : next_(words) {}

  int integer() { return static_cast<int>(*next_++); }
  float real() { return kilonet::detail::from_bits(*next_++); }

  void bytes(void* to, std::size_t count) {
    std::memcpy(to, next_, count);
    next_ += (count + 3) / 4;
  }

  /// A count and so many floats, or -1 and a class.
  kilonet::Target target() {
    const int count = integer();
    if (count < 0) return integer();
    const kilonet::Span<const float> floats(floats_, static_cast<std::size_t>(count));
    bytes(floats_, 4 * floats.size());
    return floats;
  }

  kilonet::TrainOptions options() {
    return {static_cast<kilonet::Optimiser>(integer()),
            static_cast<kilonet::Loss>(integer()),
            integer() != 0,
            static_cast<kilonet::Reduction>(integer()),
            integer(),
            real(),
            real(),
            real(),
            real(),
            real()};
  }

 private:
  const std::uint32_t* next_;
  float floats_[1024] = {};
};

template <typename... Numbers>
void answer(Numbers... numbers) {
  for (const float number : {static_cast<float>(numbers)...}) print_hex(&number, sizeof number);
}

inline void answer(kilonet::Score score) { answer(score.status, score.loss, score.accuracy); }

template <typename Trainer>
class Player {
 public:
  void play(const std::uint32_t* words) {
    Script script(words);
    for (int command = 0; (command = script.integer()) != 0; print("\n")) {
      answer(command);
      obey(static_cast<Command>(command), script);
    }
  }

 private:
  void obey(Command command, Script& script) {
    switch (command) {
      case Command::kEnd:
        return;
      case Command::kConfigure:
        return answer(trainer_.configure(script.options()));
      case Command::kForget:
        return trainer_.forget();
      case Command::kRun:
        script.bytes(trainer_.input().data(), Trainer::template Input<>::kBytes);
        trainer_.run();
        return print_floats(trainer_.output());
      case Command::kKeep:
        kept_[script.integer()] = trainer_.features();
        return;
      case Command::kRunKept:
        trainer_.run(kept_[script.integer()]);
        return print_floats(trainer_.output());
      case Command::kLearn:
        return answer(trainer_.learn(script.target()));
      case Command::kValidate:
        return answer(trainer_.validate(script.target()));
      case Command::kUpdate:
        return answer(trainer_.update());
      case Command::kCounts:
        return answer(trainer_.step(), trainer_.pending());
      case Command::kTensors:
        for (const auto& tensor : Trainer::tensors())
          answer(tensor.layer, tensor.role, tensor.count);
        return;
      case Command::kWeights:
        return print_floats(trainer_.weights());
      case Command::kGradients:
        return print_floats(trainer_.gradients());
      case Command::kDifferences:
        return print_differences(script);
    }
  }

  template <typename Floats>
  static void print_floats(Floats floats) {
    print_hex(floats.data(), 4 * floats.size());
  }

  /// For some weights of each tensor: its index, and the slopes of the squared error on the first
  /// kept features to either side, over three distances.
  void print_differences(Script& script) {
    const auto most = static_cast<std::uint32_t>(script.integer());
    const float* const target = script.target().values;
    const double middle = squared_error(target);
    std::uint32_t first = 0;
    for (const auto& tensor : Trainer::tensors()) {
      for (std::uint32_t i = 0; i < tensor.count; i += (tensor.count / most) | 1) {
        float& weight = trainer_.weights()[first + i];
        const float own = weight;
        answer(first + i);
        for (const float distance : {-8e-3F, 8e-3F, -1e-3F, 1e-3F, -2e-4F, 2e-4F}) {
          weight = own + distance;
          answer((squared_error(target) - middle) / static_cast<double>(weight - own));
        }
        weight = own;
      }
      first += tensor.count;
    }
  }

  double squared_error(const float* target) {
    trainer_.run(kept_[0]);
    double sum = 0;
    for (const float y : trainer_.output()) {
      const double error = static_cast<double>(y) - static_cast<double>(*target++);
      sum += error * error;
    }
    return sum / static_cast<double>(trainer_.output().size());
  }

  Trainer trainer_;
  typename Trainer::Features kept_[3] = {};
};

}  // namespace testing
