# An int8 model on a software model of an accelerator. From the repository's root:
#   cmake -S examples/accelerator -B build/accelerator [-DMODEL=/path/of/yours.tflite]
#   cmake --build build/accelerator
cmake_minimum_required(VERSION 3.21)
project(accelerator LANGUAGES CXX)

set(MODEL "${PROJECT_SOURCE_DIR}/../digits/digits.tflite" CACHE FILEPATH "A model with one int8 input")

add_subdirectory(../.. kilonet)

add_executable(accelerated main.cpp)
kilonet_add_model(accelerated "${MODEL}" NAME offered OPTIONS --offload all --offload-order hwio)
