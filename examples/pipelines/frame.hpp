// The buffers of one frame of the digits model.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <kilonet/kilonet.hpp>

#include "../digits/samples.hpp"

namespace example {

inline constexpr std::uint32_t kFrames = std::size(samples::kSamples);

template <typename Model>
struct Frame {
  using Input = typename Model::template Input<>;
  using Output = typename Model::template Output<>;

  typename Input::Raw pixels[Input::kSize];
  typename Output::Raw scores[Output::kSize];

  /// Starts the sample with this index, which shows that digit.
  kilonet::Status start(kilonet::FrameRunner& runner, std::uint32_t index) {
    float values[Input::kSize];
    std::transform(std::begin(samples::kSamples[index].pixels),
                   std::end(samples::kSamples[index].pixels), values,
                   [](std::uint8_t pixel) { return static_cast<float>(pixel) / 16; });
    kilonet::to_raw<Input>(values, pixels);
    runner.set_frame_index(index);
    const kilonet::Status status = runner.set_buffers(pixels, scores).status;
    return status == kilonet::Status::kOk ? runner.start() : status;
  }

  std::uint32_t digit() const {
    return static_cast<std::uint32_t>(std::max_element(std::begin(scores), std::end(scores)) -
                                      scores);
  }
};

}  // namespace example
