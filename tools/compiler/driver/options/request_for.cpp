#include "driver/options/config_file.hpp"
#include "driver/options/validate.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

void apply_setting(const Setting& setting, Request& request) {
  const Option& option = *setting.option;
  concerning((setting.place.empty() ? "" : setting.place + ": ") + option.spelling(),
             [&] { option.binding.set(request, setting.values); });
}

/// --output and --bundle are two forms of one choice.
bool is_overridden(const std::string& option, const std::set<std::string>& direct) {
  if (option == "--output" || option == "--bundle")
    return direct.count("--output") + direct.count("--bundle") != 0;
  return direct.count(option) != 0;
}

}  // namespace

Request request_for(Verb verb, const std::vector<Setting>& settings) {
  Request request;
  GivenOptions given;
  try {
    for (const Setting& setting : settings) {
      apply_setting(setting, request);
      given.direct.insert(setting.option->spelling());
    }
    given.all = given.direct;
    if (given.direct.count("--config") != 0) {
      for (const Setting& setting : settings_in_file(request.config, verb)) {
        if (is_overridden(setting.option->spelling(), given.direct)) continue;
        apply_setting(setting, request);
        given.all.insert(setting.option->spelling());
      }
    }
  } catch (const Refusal& refusal) {
    throw UsageError(refusal.what());
  }
  if (verb == kTrainVerb && !request.train.is_asked()) request.train.layers = {"metadata"};
  validate(verb, request, given);

  if (request.with_weights || !request.dump_layers.empty()) request.schedule.show_layers();
  // A split changes no value, and the page shows one core.
  if (verb == kVerifyVerb || verb == kReportVerb) request.schedule.split = {};
  return request;
}

}  // namespace kilonet::compiler
