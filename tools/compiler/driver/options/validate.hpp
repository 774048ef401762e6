// From the options that a verb is given to a request that it can carry out.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "driver/options/option.hpp"

namespace kilonet::compiler {

/// Options that are malformed, missing, idle or at odds with each other.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Options by their spelling, as "--target".
struct GivenOptions {
  std::set<std::string> all;
  /// Not those of a file, which may serve other commands too.
  std::set<std::string> direct;
};

/// Adds those of --config that `settings` do not override, and validates the whole.
Request request_for(Verb verb, const std::vector<Setting>& settings);

/// Holds every rule about options that needs no look at a model. Wrong usage is a UsageError, and
/// what an interface or a check cannot do is a Refusal.
void validate(Verb verb, const Request& request, const GivenOptions& given);

}  // namespace kilonet::compiler
