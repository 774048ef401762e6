// The files of `kilonet run --dump-layers`.
#pragma once

#include <string>
#include <vector>

#include "data/npy.hpp"
#include "schedule/program.hpp"

namespace kilonet::compiler {

/// A .npy file for each step, and "layers.json", which describes them. `bytes` holds the raw output
/// of each step in turn, for each frame. With `real`, the files hold float32.
std::vector<File> layer_files(const Program& program, const std::string& bytes, std::size_t frames,
                              bool real);

}  // namespace kilonet::compiler
