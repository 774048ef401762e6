#include "cli/pipeline.hpp"
#include "cli/verbs.hpp"
#include "emit/c_interface.hpp"

namespace kilonet::compiler {

std::vector<File> c_files(const Request& request) {
  const Imported imported = import_for(request);
  return emit_c_interface(compile_model(imported, request).program, imported.options);
}

}  // namespace kilonet::compiler
