// The options that give a float model its formats.
#include <map>
#include <regex>

#include "cli/options.hpp"
#include "quantise/format.hpp"

namespace kilonet::compiler {
namespace {

/// Points of accuracy, as "0.5" or "0.5%", or the least signal to noise, as "30dB".
Thresholds parse_max_loss(const std::string& text) {
  std::smatch match;
  if (text.size() > 30 ||
      !std::regex_match(text, match,
                        std::regex(R"((\d+\.?\d*|\.\d+) *(%?|db))", std::regex::icase))) {
    throw CLI::ValidationError(
        "--max-loss",
        "give points of accuracy, as in 0.5, the least signal to noise, as in 30dB, or none");
  }
  Thresholds thresholds;
  (match[2].length() == 2 ? thresholds.min_snr : thresholds.max_drop) = std::stod(match[1]);
  return thresholds;
}

}  // namespace

void add_format_options(CLI::App& verb, Request& request) {
  std::vector<std::string> formats;
  for (const Format format : kFormats) formats.push_back(name_of(format));
  verb.add_option("--layer-format", request.layer_formats,
                  "NAME=FORMAT: another format for one layer")
      ->allow_extra_args(false)
      ->check([formats](const std::string& choice) {
        const std::size_t equals = choice.rfind('=');
        return equals == std::string::npos ? "write it as NAME=FORMAT"
                                           : CLI::IsMember(formats)(choice.substr(equals + 1));
      });
  if (verb.get_name() == "verify") formats.emplace_back("all");
  verb.add_option(
          "--format", request.format,
          "Quantise a float model: bits of values x bits of weights in Q format, or affine int8")
      ->check(CLI::IsMember(formats));
  verb.add_option_function<std::string>(
      "--max-loss",
      [&request](const std::string& text) {
        request.keeps_format = text == "none";
        request.max_loss =
            request.keeps_format ? std::nullopt : std::optional(parse_max_loss(text));
      },
      "Widen layers until accuracy falls by at most so many points (0.5), or signal to noise is at "
      "least so much (30dB); none widens no layer");
  static const std::map<std::string, PortScales> kChoices = {
      {"auto", PortScales::kAuto}, {"one", PortScales::kOne}, {"own", PortScales::kOwn}};
  verb.add_option_function<std::string>(
          "--port-scales",
          [&request](const std::string& choice) { request.port_scales = kChoices.at(choice); },
          "Whether an input or output has one scale, or its values their own; auto by default")
      ->check(CLI::IsMember(kChoices));
  add_sample_options(verb, request);
}

}  // namespace kilonet::compiler
