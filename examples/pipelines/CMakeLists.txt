# The digits model on threads of this machine. From the repository's root:
#   cmake -S examples/pipelines -B build/pipelines && cmake --build build/pipelines
cmake_minimum_required(VERSION 3.21)
project(pipelines LANGUAGES CXX)

add_subdirectory(../.. kilonet)
find_package(Threads REQUIRED)

foreach(example whole_frames split_frame double_buffering layer_outputs)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Threads::Threads)
endforeach()

set(model ../digits/digits.tflite)
kilonet_add_model(whole_frames ${model})
foreach(example split_frame double_buffering layer_outputs)
  kilonet_add_model(${example} ${model} NAME halves OPTIONS --config halves.toml DEPENDS halves.toml)
endforeach()
