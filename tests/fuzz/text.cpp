// Text files: a board's log, a file of options, and the recipe in an updatable header.
#include <sstream>

#include "driver/options/validate.hpp"
#include "driver/recipe.hpp"
#include "kilonet/selftest/log.hpp"
#include "target.hpp"
#include "verify/device_log.hpp"

namespace kilonet::compiler {
namespace {

/// Each line also with the checksum that it needs.
void read_as_log(const std::string& text) {
  std::string log = text;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    log += fmt::format("{} *{:08x}\n", line, selftest::detail::checksum(line.data(), line.size()));
  runs_in(log);
}

void read_as_options(const std::string& text) {
  const Setting config = {find_option("config", kCompileVerb), {file_of(text)}};
  for (const Verb verb : {kCompileVerb, kVerifyVerb}) {
    try {
      unless_refused([&] { request_for(verb, {config}); });
    } catch (const UsageError&) {
      continue;
    }
  }
}

/// A recipe then compiles a model, as in `kilonet pack`.
void read_as_header(const std::string& text) {
  Request given;
  given.model = FIXTURES "/models/torch_dynamo_stream_gru/model.onnx";
  CompileOptions request = read_recipe(text, given).request;
  request.calibration = {FIXTURES "/models/torch_dynamo_stream_gru/input_0.npy"};
  Diagnostics diagnostics;
  compile_model(import_for(request), request, diagnostics);
}

}  // namespace

void fuzz(const std::string& bytes) {
  read_as_log(bytes);
  read_as_options(bytes);
  read_as_header(bytes);
}

}  // namespace kilonet::compiler
