# Firmware that reads handwritten digits. From the repository's root:
#   cmake -S examples/digits -B build/digits --toolchain "$PWD/cmake/arm-none-eabi.cmake"
#   cmake --build build/digits
cmake_minimum_required(VERSION 3.21)
project(digits LANGUAGES CXX)

add_subdirectory(../.. kilonet)

add_executable(digits main_firmware.cpp)
kilonet_add_model(digits digits.tflite)

# What a board support package would bring: start-up code, a linker script and a console.
set(board "${kilonet_SOURCE_DIR}/tools/board")
target_sources(digits PRIVATE "${board}/startup.cpp")
target_include_directories(digits PRIVATE "${board}")
target_compile_options(digits PRIVATE -O2 -fno-exceptions -fno-rtti)
target_link_directories(digits PRIVATE "${board}")
target_link_options(digits PRIVATE -nostartfiles --specs=nano.specs -Wl,--gc-sections -Tpsoc6.ld)
set_target_properties(digits PROPERTIES SUFFIX .elf)
