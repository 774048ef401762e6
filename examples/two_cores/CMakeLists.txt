# The digits model on both cores of a PSoC 6. Each core has an image and a build folder of its own.
# From the repository's root:
#   for core in cortex-m4 cortex-m0plus; do
#     cmake -S examples/two_cores -B build/$core --toolchain "$PWD/cmake/arm-none-eabi.cmake" -DKILONET_CPU=$core
#     cmake --build build/$core
#   done
#   build/release/bin/kilonet-sim build/cortex-m4/image.elf --mhz 100 --second build/cortex-m0plus/image.elf
cmake_minimum_required(VERSION 3.21)
project(two_cores LANGUAGES CXX)

add_subdirectory(../.. kilonet)

if(KILONET_CPU STREQUAL cortex-m0plus)
  set(core second)
else()
  set(core first)
endif()
add_executable(image ${core}_firmware.cpp)
kilonet_add_model(image ../digits/digits.tflite NAME halves OPTIONS --split cortex-m0plus=0)

include(../board.cmake)
use_simulated_board(image psoc6_${core}.ld)
