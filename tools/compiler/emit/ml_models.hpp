// The folder mtb_ml_models: a model in four formats, and the engine that runs it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "emit/header.hpp"
#include "emit/ml_arrays.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

inline constexpr const char* kMlModelsFolder = "mtb_ml_models";

/// `window` is the count of time steps in a window, or 0 if no state carries.
std::vector<File> ml_model_files(const MlVariants& variants, const HeaderOptions& options,
                                 int window);

/// The names of the models that were generated into `folder` before.
std::set<std::string> ml_models_in(const Path& folder);

/// The files that these models share: the engine with their table, and its C header.
std::vector<File> ml_engine_files(const std::set<std::string>& names);

}  // namespace kilonet::compiler
