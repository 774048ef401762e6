# Firmware that learns to read digits again after its sensor was turned. From the repository's root:
#   cmake -S examples/learning -B build/learning --toolchain "$PWD/cmake/arm-none-eabi.cmake"
#   cmake --build build/learning
#   build/release/bin/kilonet-sim build/learning/learning.elf
cmake_minimum_required(VERSION 3.21)
project(learning LANGUAGES CXX)

add_subdirectory(../.. kilonet)

add_executable(learning main_firmware.cpp)
kilonet_add_model(learning ../digits/digits.tflite NAME learner
                  OPTIONS --train 1 --learning-rate 0.02 --batch-size 8)

include(../board.cmake)
use_simulated_board(learning psoc6.ld)
