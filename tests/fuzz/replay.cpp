// Stands in for libFuzzer: it gives a target each file of the folders that are its arguments.
#include <fmt/core.h>

#include "target.hpp"

std::size_t LLVMFuzzerMutate(std::uint8_t* /*data*/, std::size_t size, std::size_t /*most*/) {
  return size;
}

int main(int count, char** arguments) try {
  for (int i = 1; i < count; ++i) {
    for (const auto& entry : std::filesystem::directory_iterator(arguments[i])) {
      fmt::print(stderr, "{}\n", entry.path().string());
      const std::string bytes = kilonet::compiler::read_file(entry);
      LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
