// Tests the header that the firmware uses. Integer results here are those of the device.
#include <array>
#include <cstddef>
#include <kilonet/host/catch2.hpp>

#include "../digits/samples.hpp"
#include "digits.hpp"

namespace {

std::array<float, 64> pixels_of(const samples::Sample& sample) {
  std::array<float, 64> pixels = {};
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<float>(sample.pixels[i]) / 16;
  return pixels;
}

std::array<float, 10> certainty_of(int digit) {
  std::array<float, 10> scores = {};
  scores.at(static_cast<std::size_t>(digit)) = 1;
  return scores;
}

}  // namespace

TEST_CASE("The model is sure of each digit") {
  digits::Model<> model;
  for (const samples::Sample& sample : samples::kSamples) {
    model.set_input(pixels_of(sample).data());
    REQUIRE(model.run() == kilonet::Status::kOk);
    CHECK_THAT(kilonet::real_output(model), kilonet::AllWithin(certainty_of(sample.label), 0.1F));
  }
}
