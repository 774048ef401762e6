// Stands in for the board's support package, as far as examples/psoc6 uses it.
#pragma once

#include <cstdint>

// NOLINTBEGIN(*-reserved-*, readability-identifier-naming): Infineon's and Arm's.
using cy_rslt_t = std::uint32_t;
enum cyhal_gpio_t { CYBSP_DEBUG_UART_RX, CYBSP_DEBUG_UART_TX };

#define CY_RSLT_SUCCESS 0U
#define CY_HALT() __builtin_trap()

cy_rslt_t cybsp_init();
void __enable_irq();
/// No interrupt would come, so this ends the simulation.
void __WFI();
// NOLINTEND(*-reserved-*, readability-identifier-naming)
