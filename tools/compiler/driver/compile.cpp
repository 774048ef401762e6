#include <fmt/format.h>

#include <algorithm>

#include "driver/depfile.hpp"
#include "driver/pipeline.hpp"
#include "driver/verbs.hpp"
#include "emit/c_interface.hpp"
#include "host/installation.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Git may check a file out with Windows line ends.
void require_fresh(const File& file) {
  const auto without_returns = [](std::string text) {
    text.erase(std::remove(text.begin(), text.end(), '\r'), text.end());
    return text;
  };
  concerning(file.path, [&] {
    if (without_returns(read_file(file.path)) != without_returns(file.bytes))
      refuse("it is stale; run the same command without --check");
  });
}

std::vector<File> c_files(const Request& request, Diagnostics& diagnostics) {
  const Imported imported = import_for(request);
  const Program program = compile_model(imported, request, diagnostics).program;
  if (!request.check) note_resets(imported, request, diagnostics);
  return emit_c_interface(program, imported.options);
}

File depfile_of(const std::vector<File>& files, const Imported& imported, const Request& request) {
  std::vector<Path> written;
  written.reserve(files.size());
  for (const File& file : files) written.push_back(file.path);
  std::vector<Path> read = imported.paths_read;
  for (const Path& path : named_files(request)) {
    // A file of options may name one for another command, which need not exist.
    if (std::filesystem::exists(path) && std::count(read.begin(), read.end(), path) == 0)
      read.push_back(path);
  }
  return {request.depfile, make_rule(written, read)};
}

bool writes_depfile(const Request& request) { return !request.depfile.empty() && !request.check; }

/// Writes the files, or with --check compares them.
void deliver(const std::vector<File>& files, const Request& request) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const File& file : files) paths.push_back(file.path);
  require_distinct(request, paths);
  if (request.check) {
    for (const File& file : files) require_fresh(file);
  } else if (request.emit == "header" && request.bundle.empty()) {
    write_files(files);
  } else {
    write_files_and_folders(files);
  }
}

/// `files` have their paths from the folder of --bundle, or else of --output.
std::vector<File> in_folder(std::vector<File> files, const Request& request) {
  const Path folder = request.bundle.empty() ? request.output : request.bundle;
  if (!request.bundle.empty()) {
    if (std::filesystem::weakly_canonical(folder) == std::filesystem::canonical(library_folder()))
      refuse("{}: this is Kilonet's own folder of headers; name another", request.bundle);
    files = with_library(std::move(files));
  }
  for (File& file : files) file.path = folder / file.path;
  return files;
}

void compile_header(const Request& request, Diagnostics& diagnostics) {
  const Imported imported = import_for(request);
  const std::string header =
      emit_header(compile_model(imported, request, diagnostics).program, imported.options);
  std::vector<File> files = {{request.output, header}};
  if (!request.bundle.empty())
    files = in_folder({{imported.options.name + ".hpp", header}}, request);
  if (writes_depfile(request)) files.push_back(depfile_of(files, imported, request));
  deliver(files, request);
  if (!request.check) note_resets(imported, request, diagnostics);
}

}  // namespace

void compile(const Request& request, Diagnostics& diagnostics) {
  if (request.emit == "header") return compile_header(request, diagnostics);
  const auto files_of = request.emit == "c"            ? c_files
                        : request.emit == "nnfw"       ? nnfw_files
                        : request.emit == "regression" ? regression_files
                                                       : ml_inference_files;
  std::vector<File> files = in_folder(files_of(request, diagnostics), request);
  if (writes_depfile(request)) files.push_back(depfile_of(files, import_for(request), request));
  deliver(files, request);
}

}  // namespace kilonet::compiler
