// What each verb does. It takes a request that validate() has passed, and returns its report. None
// prints, and a failure is a Refusal.
#pragma once

#include "driver/pipeline.hpp"

namespace kilonet::compiler {

/// A failed check has a report too.
struct Verification {
  std::string report;
  /// Empty if it passes.
  std::string failure;
};

void compile(const Request& request, Diagnostics& diagnostics);
void pack(const Request& given, Diagnostics& diagnostics);
std::string inspect(const Request& request, Diagnostics& diagnostics);
void run(const Request& request, Diagnostics& diagnostics);
Verification verify_model(const Request& request, Diagnostics& diagnostics);
Verification verify_device(const Request& request, Diagnostics& diagnostics);
void report(const Request& request, Diagnostics& diagnostics);
std::string profile(const Request& request, Diagnostics& diagnostics);
/// `print` gets the report an epoch at a time.
void train_model(const Request& request, Diagnostics& diagnostics, const TextSink& print);
std::string export_model(const Request& given, Diagnostics& diagnostics);
std::string list_operators(const Request& request);

/// The files of `compile --emit`, by their paths from the output folder.
std::vector<File> ml_inference_files(const Request& request, Diagnostics& diagnostics);
std::vector<File> nnfw_files(const Request& request, Diagnostics& diagnostics);
std::vector<File> regression_files(const Request& request, Diagnostics& diagnostics);

/// Tells of state that carries, or of resets, where the user has not asked for them.
void note_resets(const Imported& imported, const Request& request, Diagnostics& diagnostics);

/// The files that a request names for reading.
std::vector<Path> named_files(const Request& request);

/// Refuses to write a file twice, or over one that is read.
void require_distinct(const Request& request, const std::vector<std::string>& written);

}  // namespace kilonet::compiler
