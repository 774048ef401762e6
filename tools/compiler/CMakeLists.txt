find_package(CLI11 REQUIRED)
find_package(FlatBuffers REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

set(schema "${CMAKE_CURRENT_SOURCE_DIR}/import/tflite.fbs")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/tflite_generated.h"
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o "${generated}" "${schema}"
  DEPENDS "${schema}"
  VERBATIM)

add_library(kilonet_compiler STATIC
  "${generated}/tflite_generated.h"
  cli/verbs.cpp
  data/frames.cpp data/npy.cpp
  emit/header.cpp emit/names.cpp
  graph/graph.cpp graph/shapes.cpp graph/tensor.cpp
  host/measure.cpp host/run.cpp host/workbench.cpp
  import/tflite.cpp import/tflite_operators.cpp import/tflite_reader.cpp import/tflite_tensors.cpp
  passes/fold_padding.cpp passes/infer_and_fold.cpp passes/simplify.cpp
  quantise/filters.cpp quantise/rescaling.cpp quantise/tables.cpp
  report/reports.cpp report/table.cpp
  schedule/lower_unweighted.cpp schedule/lower_weighted.cpp schedule/memory_plan.cpp
  schedule/program.cpp schedule/spelling.cpp
  support/files.cpp support/text.cpp)
target_include_directories(kilonet_compiler PUBLIC .)
target_include_directories(kilonet_compiler SYSTEM PRIVATE "${generated}")
target_compile_definitions(kilonet_compiler PUBLIC KILONET_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(kilonet_compiler
  PUBLIC kilonet::kilonet fmt::fmt
  PRIVATE flatbuffers::flatbuffers nlohmann_json::nlohmann_json)

add_executable(kilonet cli/main.cpp)
target_link_libraries(kilonet PRIVATE kilonet_compiler CLI11::CLI11)

# `run` and `profile` look for these beside the folder `bin`.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/kilonet")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/share/kilonet/include" SYMBOLIC)
foreach(folder board harness)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/tools/${folder}"
       "${PROJECT_BINARY_DIR}/share/kilonet/${folder}" SYMBOLIC)
endforeach()
