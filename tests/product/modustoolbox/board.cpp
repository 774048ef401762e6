// The stand-ins under kilonet-sim. Text is lost unless the board and then the UART have started.
#include "board.hpp"

#include <cstdint>

#include "cy_retarget_io.h"
#include "cybsp.h"

namespace {

bool board_started = false;
bool uart_started = false;

}  // namespace

int application() asm("main");
int firmware_main() { return application(); }

cy_rslt_t cybsp_init() {
  board_started = true;
  return CY_RSLT_SUCCESS;
}

cy_rslt_t cy_retarget_io_init(cyhal_gpio_t tx, cyhal_gpio_t rx, std::uint32_t baudrate) {
  uart_started =
      board_started && tx == CYBSP_DEBUG_UART_TX && rx == CYBSP_DEBUG_UART_RX && baudrate == 115200;
  return uart_started ? CY_RSLT_SUCCESS : 1;
}

// NOLINTBEGIN(*-reserved-*, readability-identifier-naming): Arm's and newlib's.
void __enable_irq() { asm volatile("cpsie i"); }

void __WFI() {
  constexpr std::uintptr_t kApplicationExit = 0x20026;
  board::detail::semihost(board::detail::Call::kExit, kApplicationExit);
}

extern "C" int _write(int /*file*/, const char* text, int size) {
  for (int i = 0; uart_started && i < size; ++i) {
    const char letter[] = {text[i], '\0'};
    board::print(letter);
  }
  return size;
}

/// The heap, for the buffer of stdout.
extern "C" void* _sbrk(int bytes) {
  alignas(8) static char heap[4096];
  static int used = 0;
  if (bytes > static_cast<int>(sizeof heap) - used) __builtin_trap();
  used += bytes;
  return heap + used - bytes;
}
// NOLINTEND(*-reserved-*, readability-identifier-naming)
