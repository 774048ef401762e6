// What `kilonet train` and its harness tell each other.
#pragma once

#include <cstdint>

#include "kilonet/train/target.hpp"

namespace harness {

struct Order {
  /// kKeep is followed by the real values of a sample's inputs, and then by its target.
  enum Kind : std::uint32_t { kKeep, kLearn, kValidate, kEndEpoch, kLoad, kSave } kind;
  /// Among those that were kept.
  std::uint32_t sample = 0;
  /// The floats of the target; with none it is `label`.
  std::uint32_t count = 0;
  std::int32_t label = 0;
};

struct Answer {
  kilonet::Score score;
  std::uint32_t epoch;
};

}  // namespace harness
