#include "target.hpp"

#include <fstream>

#include "support/process.hpp"

namespace kilonet::compiler {

Path file_of(const std::string& bytes) {
  static const TemporaryFolder folder;
  Path path = folder.path() / "input";
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace kilonet::compiler

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kilonet::compiler;
  unless_refused([&] { fuzz({data, data + size}); });
  return 0;
}
