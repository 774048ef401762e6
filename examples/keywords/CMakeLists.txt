# Firmware that listens for "yes", "no" and "stop". From the repository's root:
#   cmake -S examples/keywords -B build/keywords --toolchain "$PWD/cmake/arm-none-eabi.cmake"
#   cmake --build build/keywords
#   build/release/bin/kilonet-sim build/keywords/keywords.elf
cmake_minimum_required(VERSION 3.21)
project(keywords LANGUAGES CXX)

set(RECORDING "${CMAKE_CURRENT_SOURCE_DIR}/recording.wav" CACHE FILEPATH "What the microphone hears")
set(KILONET_CPU cortex-m4 CACHE STRING "")

add_subdirectory(../.. kilonet)

add_executable(keywords main_firmware.cpp microphone.cpp)
kilonet_add_model(keywords keywords.tflite OPTIONS --stream --target ${KILONET_CPU})

# The assembler finds the copy by its plain name, whatever the path of the recording is.
configure_file("${RECORDING}" heard.wav COPYONLY)
set_source_files_properties(microphone.cpp PROPERTIES OBJECT_DEPENDS "${PROJECT_BINARY_DIR}/heard.wav")

include(../board.cmake)
use_simulated_board(keywords psoc6.ld)
