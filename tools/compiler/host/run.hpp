#pragma once

#include <vector>

#include "data/frames.hpp"
#include "host/build_directory.hpp"

namespace kilonet::compiler {

/// Runs a model on this machine, built by $CXX or else c++. `inputs` have the same count of frames.
/// Each output comes a frame to a row: raw, or with `real_outputs` as float32.
/// `layers`, if given, gets each step's raw output in turn for each frame, in the source's order.
std::vector<Array> run_on_host(const Program& program, const HeaderOptions& options,
                               const std::vector<Frames>& inputs, bool real_outputs,
                               std::string* layers = nullptr);

}  // namespace kilonet::compiler
