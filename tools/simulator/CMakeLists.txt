find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(simulator_libraries REQUIRED IMPORTED_TARGET unicorn>=2 capstone>=4 libelf)

add_executable(kilonet-sim
  cpu.cpp cycle_model.cpp decoder.cpp firmware.cpp machine.cpp main.cpp profile.cpp report.cpp
  semihosting.cpp)
set_target_properties(kilonet-sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(kilonet-sim PRIVATE KILONET_VERSION="${PROJECT_VERSION}")
target_link_libraries(kilonet-sim PRIVATE
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::simulator_libraries Threads::Threads)
