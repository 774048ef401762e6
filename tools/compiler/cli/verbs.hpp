// What each verb of the command line does. A failure is a Refusal.
#pragma once

#include <string>
#include <vector>

#include "report/reports.hpp"

namespace kilonet::compiler {

/// Everything that the command line can say. Each verb reads its own part.
struct Request {
  std::string model;
  std::string name;
  std::string weights_section;
  std::vector<std::string> input_shapes;
  std::vector<std::string> state_pairs;
  bool stream = false;
  bool stateless = false;
  ScheduleOptions schedule;

  std::string header;
  bool check = false;

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  bool real_outputs = false;

  std::string cxxflags;
  bool json = false;
};

void compile(const Request& request);
void inspect(const Request& request);
void run(const Request& request);
void profile(const Request& request);
void list_operators(const Request& request);

}  // namespace kilonet::compiler
