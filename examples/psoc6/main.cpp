// Reads ten handwritten digits, then prints the profile and the self-test on the debug UART.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <iterator>

#include "cy_retarget_io.h"
#include "cybsp.h"
#include "digits.hpp"
#include "digits_self_test.h"
#include "samples.hpp"

namespace {

using Model = digits::Model<kilonet::Profiler<>>;
Model model;

/// It waits for the UART, so no text is lost.
void print(const char* line) { std::fputs(line, stdout); }

int read_digit(const samples::Sample& sample) {
  float pixels[Model::Input<>::kSize];
  std::transform(std::begin(sample.pixels), std::end(sample.pixels), pixels,
                 [](std::uint8_t pixel) { return static_cast<float>(pixel) / 16; });
  model.set_input(pixels);
  model.run();
  const auto scores = model.output();
  return static_cast<int>(std::max_element(scores.begin(), scores.end()) - scores.begin());
}

bool start_board() {
  if (cybsp_init() != CY_RSLT_SUCCESS) return false;
  __enable_irq();
  return cy_retarget_io_init(CYBSP_DEBUG_UART_TX, CYBSP_DEBUG_UART_RX, CY_RETARGET_IO_BAUDRATE) ==
         CY_RSLT_SUCCESS;
}

}  // namespace

int main() {
  if (!start_board()) CY_HALT();

  for (const samples::Sample& sample : samples::kSamples)
    std::printf("written %d   read %d\n", sample.label, read_digit(sample));

  model.set_profile_text({[](void* /*context*/, const char* line) { print(line); }});
  model.print_profile();

  digits_self_test(print);
  for (;;) __WFI();
}
