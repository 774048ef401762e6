// What each verb of the command line does. A failure is a Refusal.
#pragma once

#include "cli/pipeline.hpp"

namespace kilonet::compiler {

void compile(const Request& request);
void pack(const Request& given);
void inspect(const Request& request);
void run(const Request& request);
void verify_model(const Request& request);
void verify_device(const Request& request);
void report(const Request& request);
void profile(const Request& request);
void train_model(const Request& request);
void export_model(const Request& given);
void list_operators(const Request& request);

/// The files of `compile --emit`, by their paths from the output folder.
std::vector<File> ml_inference_files(const Request& request);
std::vector<File> nnfw_files(const Request& request);
std::vector<File> regression_files(const Request& request);

/// Tells of state that carries, or of resets, where the user has not asked for them.
void note_resets(const Imported& imported, const Request& request);

/// The files that a request names for reading.
std::vector<Path> named_files(const Request& request);

/// Refuses to write a file twice, or over one that is read.
void require_distinct(const Request& request, const std::vector<std::string>& written);

}  // namespace kilonet::compiler
