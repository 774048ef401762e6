# Tests the digits model on this machine. From the repository's root:
#   cmake -S examples/testing -B build/testing && cmake --build build/testing && build/testing/digits_test
cmake_minimum_required(VERSION 3.21)
project(testing LANGUAGES CXX)

add_subdirectory(../.. kilonet)
find_package(Catch2 REQUIRED)

add_executable(digits_test digits_test.cpp)
target_link_libraries(digits_test PRIVATE Catch2::Catch2WithMain)
kilonet_add_model(digits_test ../digits/digits.tflite)
