// Reads ten handwritten digits, and prints what the model sees in each.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "board.hpp"
#include "digits.hpp"
#include "samples.hpp"

namespace {

using Model = digits::Model<>;
Model model;

struct Prediction {
  std::uint32_t digit;
  std::uint32_t percent;
  std::uint32_t cycles;
};

Prediction predict(const samples::Sample& sample) {
  float pixels[Model::Input<>::kSize];
  std::transform(std::begin(sample.pixels), std::end(sample.pixels), pixels,
                 [](std::uint8_t pixel) { return static_cast<float>(pixel) / 16; });
  model.set_input(pixels);

  const std::uint32_t start = board::cycles();
  model.run();
  const std::uint32_t cycles = board::cycles() - start;

  const auto scores = model.output();
  const auto best =
      static_cast<std::uint32_t>(std::max_element(scores.begin(), scores.end()) - scores.begin());
  return {best, static_cast<std::uint32_t>(100 * model.output_value(best)), cycles};
}

void print(const char* before, std::uint32_t number, const char* after = "") {
  board::print(before);
  board::print_number(number);
  board::print(after);
}

}  // namespace

int firmware_main() {
  int wrong = 0;
  for (const samples::Sample& sample : samples::kSamples) {
    const auto label = static_cast<std::uint32_t>(sample.label);
    const Prediction prediction = predict(sample);
    print("written ", label);
    print("   read ", prediction.digit);
    print(" (", prediction.percent, "%)");
    print("   ", prediction.cycles, " modelled cycles\n");
    if (prediction.digit != label) ++wrong;
  }
  return wrong;
}
