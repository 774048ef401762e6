#include "cli/pipeline.hpp"
#include "cli/verbs.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

std::vector<File> ml_inference_files(const Request& /*request*/) { refuse("not built"); }

}  // namespace kilonet::compiler
