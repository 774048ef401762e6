// Reads a checkpoint of onert-micro. It has no checksum and names no model, so its layout must be
// just what this model's tensors would give.
//
//   0: 429 in 16 bits, the version, a spare byte     16: the count of the model's tensors
//   4, 8: the sections of Adam's m and v, or 0       20: the section of the weights
//   12: the tail, which has the step and the epoch
//
// A section has an offset in the file for each tensor, 0 if it is left out, and then their floats.
#pragma once

#include "kilonet/compat/nnfw_settings.hpp"
#include "kilonet/train/learnt.hpp"

namespace kilonet::detail {

class OnertCheckpoint {
  using Position = FlatFile::Position;

 public:
  OnertCheckpoint(std::FILE* file, CircleFile& circle, const NnfwModel& model) noexcept
      : file_(file), circle_(circle), model_(model), tensor_count_(circle.tensors().count) {}

  bool is_one() noexcept { return file_.at<std::uint16_t>(0) == 429; }

  NnfwFault check() noexcept {
    constexpr NnfwFault kUnfit = "the checkpoint is damaged, or belongs to another model";
    if (file_.at<std::uint8_t>(2) != 1) return "the checkpoint is not of version 1";
    if (word(16) != tensor_count_ || tail() + std::uint64_t{8} != file_.size()) return kUnfit;
    const bool fits = has_moments()
                          ? is_section(kWeights, word(4)) && is_section(word(4), word(8)) &&
                                is_section(word(8), tail())
                          : word(8) == 0 && is_section(kWeights, tail());
    if (!fits) return kUnfit;
    for (std::uint32_t tensor = 0; tensor < tensor_count_; ++tensor) {
      if (offset(kWeights, tensor) == 0) continue;
      if (!is_usable(kWeights, tensor)) return kUnfit;
      if (has_moments() && !(is_usable(word(4), tensor) && is_usable(word(8), tensor)))
        return kUnfit;
      if (!model_.trains(tensor) && !is_unchanged(tensor))
        return "the checkpoint changes a frozen tensor; compile its layer in with --train";
    }
    return file_.is_sound() && circle_.is_sound() ? nullptr : kUnfit;
  }

  /// After check(). What it leaves out is the model file's. Returns false if a file fails.
  bool read(const Learnt& learnt) noexcept {
    const bool takes_moments = has_moments() && learnt.most == Optimiser::kAdam;
    learnt.start_optimiser(takes_moments ? Optimiser::kAdam : Optimiser::kSgd);
    if (takes_moments == has_moments()) learnt.counts.step = word(tail());
    learnt.counts.epoch = word(tail() + 4);
    const auto read_section = [&](Position section, float* values) {
      for (std::size_t i = 0; i < model_.tensors.size(); ++i) {
        const Position at = offset(section, model_.tensors[i]);
        if (at != 0 && !model_.read_tensor(i, file_, at, values)) return false;
      }
      return file_.is_sound();
    };
    return model_.read_weights(circle_, learnt.values) && read_section(kWeights, learnt.values) &&
           (!takes_moments ||
            (read_section(word(4), learnt.moment(0)) && read_section(word(8), learnt.moment(1))));
  }

 private:
  static constexpr Position kWeights = 20;

  std::uint32_t word(Position at) noexcept { return file_.at<std::uint32_t>(at); }
  Position tail() noexcept { return word(12); }
  bool has_moments() noexcept { return word(4) != 0; }
  Position offset(Position section, std::uint32_t tensor) noexcept {
    return word(section + 4 * tensor);
  }

  /// Its tensors lie apart and fill it, but for a copy for each further reader of one.
  bool is_section(Position section, Position end) noexcept {
    const std::uint64_t start = section + std::uint64_t{4} * tensor_count_;
    std::uint64_t fullest = start;
    for (std::uint32_t tensor = 0; tensor < tensor_count_; ++tensor) {
      const Position at = offset(section, tensor);
      if ((at == 0) != (offset(kWeights, tensor) == 0)) return false;
      if (at == 0) continue;
      const std::uint64_t bytes = circle_.data_of(tensor).count;
      if (bytes == 0 || at < start || at + bytes > end) return false;
      for (std::uint32_t other = 0; other < tensor_count_; ++other) {
        if (other != tensor && offset(section, other) - at < bytes) return false;
      }
      fullest += bytes * circle_.readers_of(tensor);
    }
    return start < end && end <= fullest;
  }

  /// Adam's v is a mean of squares.
  bool is_usable(Position section, std::uint32_t tensor) noexcept {
    const bool are_squares = section == word(8);
    return NnfwModel::all_floats(file_, {offset(section, tensor), circle_.data_of(tensor).count},
                                 [&](std::uint32_t /*index*/, float value) {
                                   return detail::is_usable(value) && !(are_squares && value < 0);
                                 });
  }

  bool is_unchanged(std::uint32_t tensor) noexcept {
    const FlatFile::Vector own = circle_.data_of(tensor);
    return NnfwModel::all_floats(file_, {offset(kWeights, tensor), own.count},
                                 [&](std::uint32_t index, float value) {
                                   return value == circle_.at<float>(own.first + 4 * index);
                                 });
  }

  FlatFile file_;
  CircleFile& circle_;
  const NnfwModel& model_;
  std::uint32_t tensor_count_;
};

}  // namespace kilonet::detail
