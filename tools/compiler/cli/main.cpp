// The status is 0 for success, 1 for a refusal and 2 for wrong usage.
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "cli/command_line.hpp"

namespace {

/// A message may hold a file's name, which must not steer the terminal.
std::string harmless(std::string message) {
  const auto is_control = [](unsigned char c) { return c != '\n' && std::iscntrl(c) != 0; };
  std::replace_if(message.begin(), message.end(), is_control, '?');
  return message;
}

}  // namespace

int main(int count, char** arguments) try {
  return kilonet::compiler::run_command_line(count, arguments);
} catch (const std::bad_alloc&) {
  std::fputs("kilonet: error: this machine's memory is full; free some, or use a smaller model\n",
             stderr);
  return 1;
} catch (const std::logic_error& error) {
  std::fprintf(stderr, "kilonet: internal error: %s; please report it with the model\n",
               error.what());
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kilonet: error: %s\n", harmless(error.what()).c_str());
  return 1;
}
