# The tests in C++. Those of the product and the simulator are in Python; pytest finds them.

find_package(Catch2 REQUIRED)
add_library(test_main INTERFACE)
target_include_directories(test_main INTERFACE .)
target_link_libraries(test_main INTERFACE Catch2::Catch2WithMain)

add_subdirectory(fuzz)
add_subdirectory(library)

file(GLOB compiler_tests CONFIGURE_DEPENDS compiler/*.cpp)
add_executable(compiler_parts ${compiler_tests})
set_target_properties(compiler_parts PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(compiler_parts PRIVATE MODELS="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/models")
target_link_libraries(compiler_parts PRIVATE kilonet_compiler test_main)
add_test(NAME compiler_parts COMMAND compiler_parts)

add_executable(random_networks random/main.cpp random/network.cpp)
target_include_directories(random_networks PRIVATE .)
target_link_libraries(random_networks PRIVATE kilonet_compiler)
