// Stands in for retarget-io, which sends stdout to a UART.
#pragma once

#include <cstdint>

#include "cybsp.h"

#define CY_RETARGET_IO_BAUDRATE 115200

cy_rslt_t cy_retarget_io_init(cyhal_gpio_t tx, cyhal_gpio_t rx, std::uint32_t baudrate);
