#pragma once

namespace kilonet::compiler {

/// Runs the verb. Returns 0 for success and 2 for wrong usage; any other failure is thrown.
int run_command_line(int count, char** arguments);

}  // namespace kilonet::compiler
