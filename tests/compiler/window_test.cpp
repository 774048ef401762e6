#include "kilonet/tensor/window.hpp"

#include <algorithm>
#include <random>

#include "catch.hpp"

namespace kilonet::detail {

TEST_CASE("The lead of a window is the most that any of its rows needs") {
  std::mt19937 random(1);
  const auto from = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const Slide slide = {from(1, 5), from(1, 5), from(1, 3), from(0, 9)};
    const RowSizes input = {from(1, 20), from(1, 30)};
    const RowSizes output = {from(1, 30), from(1, 40)};
    const int own = from(0, 1) * output.bytes;
    int lead = 0;
    for (int y = 0; y < output.count; ++y) {
      const int first_needed = std::clamp(y * slide.stride - slide.padding, 0, input.count);
      lead = std::max(lead, y * output.bytes + own - first_needed * input.bytes);
    }
    REQUIRE(lead_with(own, slide, input, output) == lead);
  }
}

}  // namespace kilonet::detail
