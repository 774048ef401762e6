#include "host/installation.hpp"

#include <set>
#include <sstream>
#include <string_view>
#include <utility>

#include "support/process.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// The library's header that a line includes, as "kilonet/version.hpp"; else empty.
std::string included_header(const std::string& line) {
  constexpr std::size_t kStart = std::string_view("#include <").size();
  if (line.rfind("#include <kilonet/", 0) != 0 && line.rfind("#include \"kilonet/", 0) != 0)
    return {};
  return line.substr(kStart, line.find_first_of(">\"", kStart) - kStart);
}

}  // namespace

Path installed(const Path& relative) {
  Path path = own_program().parent_path().parent_path() / relative;
  if (!std::filesystem::exists(path))
    refuse("{} is missing; install Kilonet whole, or link to its program rather than copy it",
           path.string());
  return path;
}

Path library_folder() { return installed("share/kilonet/include"); }

std::vector<File> with_library(std::vector<File> files) {
  std::set<std::string> reached;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].path.extension() == ".bin") continue;
    const Path folder = files[i].path.parent_path();
    std::istringstream lines(std::exchange(files[i].bytes, {}));
    for (std::string line; std::getline(lines, line); files[i].bytes += line + '\n') {
      const std::string header = included_header(line);
      if (header.empty()) continue;
      line = fmt::format("#include \"{}\"", Path(header).lexically_relative(folder).string());
      if (reached.insert(header).second)
        files.push_back({header, read_file(library_folder() / header)});
    }
  }
  files.push_back({"kilonet/LICENSE", read_file(installed("share/kilonet/LICENSE"))});
  return files;
}

}  // namespace kilonet::compiler
