# Firmware that reads handwritten digits. From the repository's root:
#   cmake -S examples/digits -B build/digits --toolchain "$PWD/cmake/arm-none-eabi.cmake"
#   cmake --build build/digits
cmake_minimum_required(VERSION 3.21)
project(digits LANGUAGES CXX)

add_subdirectory(../.. kilonet)

add_executable(digits main_firmware.cpp)
kilonet_add_model(digits digits.tflite)

include(../board.cmake)
use_simulated_board(digits psoc6.ld)
