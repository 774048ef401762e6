// What a sample should have given, and how near it came.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/model/status.hpp"

namespace kilonet {

/// A class, counted from 0; or floats: one for each output value, or with the sparse loss a class
/// for each row. It refers to the floats.
struct Target {
  template <typename Label,
            std::enable_if_t<std::is_integral_v<Label> || std::is_enum_v<Label>, bool> = true>
  constexpr Target(Label index) noexcept : label(static_cast<std::int64_t>(index)) {}

  constexpr Target(const float& value) noexcept : values(&value), count(1) {}

  template <typename Floats, typename = decltype(std::data(std::declval<const Floats&>()))>
  constexpr Target(const Floats& floats) noexcept
      : values(std::data(floats)), count(std::size(floats)) {}

  std::int64_t label = -1;
  const float* values = nullptr;
  std::size_t count = 0;
};

/// Of one sample. It converts to its Status.
struct Score {
  Status status = Status::kOk;
  float loss = 0;
  /// The share of its classes that are right: 0 or 1 for a plain classifier.
  float accuracy = 0;

  constexpr operator Status() const noexcept { return status; }
};

/// The means over the samples that came to no error.
class Metrics {
 public:
  Status add(const Score& score) noexcept {
    if (score.status != Status::kOk) return score.status;
    ++samples_;
    loss_ += score.loss;
    accuracy_ += score.accuracy;
    return Status::kOk;
  }

  std::uint32_t samples() const noexcept { return samples_; }
  float loss() const noexcept { return mean_of(loss_); }
  float accuracy() const noexcept { return mean_of(accuracy_); }

 private:
  float mean_of(float sum) const noexcept {
    return samples_ == 0 ? 0 : sum / static_cast<float>(samples_);
  }

  std::uint32_t samples_ = 0;
  float loss_ = 0;
  float accuracy_ = 0;
};

}  // namespace kilonet
