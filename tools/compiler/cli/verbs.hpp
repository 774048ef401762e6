// What each verb of the command line does. A failure is a Refusal.
#pragma once

#include "cli/request.hpp"

namespace kilonet::compiler {

void compile(const Request& request);
void inspect(const Request& request);
void run(const Request& request);
void verify_model(const Request& request);
void profile(const Request& request);
void list_operators(const Request& request);

}  // namespace kilonet::compiler
