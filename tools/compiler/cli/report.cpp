#include "cli/pipeline.hpp"
#include "cli/verbs.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

void report(const Request& /*request*/) { refuse("not built"); }

}  // namespace kilonet::compiler
