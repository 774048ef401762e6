# Cross-compiles for a bare Cortex-M:
#   cmake -B build/m0plus --toolchain cmake/arm-none-eabi.cmake -DKILONET_CPU=cortex-m0plus
set(KILONET_CPU cortex-m4 CACHE STRING "The core to build for: cortex-m4 or cortex-m0plus")
set_property(CACHE KILONET_CPU PROPERTY STRINGS cortex-m4 cortex-m0plus)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KILONET_CPU)

if(KILONET_CPU STREQUAL "cortex-m4")
  set(kilonet_cpu_flags "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard")
elseif(KILONET_CPU STREQUAL "cortex-m0plus")
  set(kilonet_cpu_flags "-mcpu=cortex-m0plus -mthumb -mfloat-abi=soft")
else()
  message(FATAL_ERROR "KILONET_CPU is '${KILONET_CPU}'; use cortex-m4 or cortex-m0plus")
endif()

# CMake reads the *_INIT flags once, so a later change of core would be silently ignored.
if(DEFINED KILONET_CONFIGURED_CPU AND NOT KILONET_CONFIGURED_CPU STREQUAL KILONET_CPU)
  message(FATAL_ERROR
    "This build directory is for ${KILONET_CONFIGURED_CPU}; use another for ${KILONET_CPU}")
endif()
set(KILONET_CONFIGURED_CPU "${KILONET_CPU}" CACHE INTERNAL "")

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY) # An executable would need a linker script.

set(CMAKE_ASM_FLAGS_INIT "${kilonet_cpu_flags}")
set(CMAKE_C_FLAGS_INIT "${kilonet_cpu_flags} -ffunction-sections -fdata-sections")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
