#include "cli/quantising.hpp"

#include <cmath>

#include "calibrate/outliers.hpp"
#include "calibrate/probe.hpp"
#include "calibrate/search.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Layer by layer and on whole windows, which changes no result.
Program plainly_scheduled(const Quantised& model, const Request& request) {
  ScheduleOptions options = request.schedule;
  options.show_layers();
  options.offload = {};
  if (model.graph.states.empty()) options.reset_period = 0;
  return schedule(model.graph, options);
}

/// Without labels, each class that differs from the float model's counts as lost.
Mix within_bound(const Quantiser& quantiser, const Samples& samples, const Mix& start,
                 const Request& request) {
  const std::optional<Mix> mix =
      cheapest_mix(quantiser, samples, start, request.schedule.target, [&](const Mix& tried) {
        const Quantised model = quantiser.quantise(tried);
        Comparison comparison = compare(model, plainly_scheduled(model, request), samples, false);
        if (request.max_loss->max_drop && !comparison.agreement)
          refuse("its output has no classes; give --max-loss in decibels, as in 30dB");
        if (!comparison.accuracy) {
          comparison.accuracy = comparison.agreement;
          comparison.float_accuracy = 100;
        }
        return shortfalls(comparison, *request.max_loss).empty();
      });
  if (!mix) refuse("no mix of formats keeps --max-loss; loosen it, or drop --layer-format");
  std::string options = "--format " + name_of(mix->base);
  std::map<int, Format> unnamed = mix->layers;
  for (const Node& node : quantiser.graph().nodes) {
    if (unnamed.erase(node.source.index) == 0 || start.layers.count(node.source.index) != 0)
      continue;
    options += " " + layer_option(quantiser.graph(), node.source, mix->format_of(node));
  }
  fmt::print(stderr, "kilonet: note: --max-loss chose {}\n", options);
  return *mix;
}

/// Sound models stay well above these figures. A weight file is not verified, so `pack` always
/// tells.
void note_loss(const Quantised& model, const Graph& real, const Samples& samples, bool packs) {
  constexpr double kLeastDecibels[] = {12, 12, 24, 40, 12};
  const double decibels = -10 * std::log10(Probe(real, samples).noise_of(model.graph));
  if (packs)
    return fmt::print(stderr, "kilonet: note: the signal to noise is about {:.0f} dB\n", decibels);
  if (decibels >= kLeastDecibels[static_cast<int>(model.mix.base)]) return;
  fmt::print(stderr,
             "kilonet: note: in {} the signal to noise is only about {:.0f} dB; `kilonet verify` "
             "names the cause, and --max-loss mends it\n",
             name_of(model.mix.base), decibels);
}

}  // namespace

Quantised quantise(const Imported& imported, const Samples& samples, const Request& request) {
  Mix mix = {!request.format.empty() ? format_named(request.format)
             : request.max_loss      ? Format::kInt8
                                     : Format::kFloat32,
             {}};
  if (request.settled) mix = request.settled->mix;
  for (const std::string& choice : request.layer_formats) mix.choose(imported.graph, choice);
  if (const std::optional<std::string> outlier = outlier_in(samples))
    fmt::print(stderr, "kilonet: note: {}\n", *outlier);
  Quantiser quantiser(imported.graph, samples, mix.base,
                      mix.base < Format::kInt16x16 || !mix.layers.empty());
  if (request.settled) quantiser.adopt(request.settled->q_counts, mix, samples);
  if (request.max_loss) return quantiser.quantise(within_bound(quantiser, samples, mix, request));
  Quantised model = quantiser.quantise(mix);
  if (request.data.empty())
    note_loss(model, quantiser.graph(), samples, request.settled.has_value());
  return model;
}

ByLayer compare_by_layer(const Compiled& compiled, const Samples& samples, const Request& request) {
  const auto& [model, program] = compiled;
  ByLayer result = {plainly_scheduled(model, request), {}};
  result.comparison = compare(model, result.program, samples, true);
  if (program.options.stream) {
    std::vector<Loss> losses = std::move(result.comparison.losses);
    result.comparison = compare(model, program, samples, false);
    result.comparison.losses = std::move(losses);
  }
  return result;
}

std::vector<std::string> shortfalls(const Comparison& comparison, const Thresholds& thresholds) {
  std::vector<std::string> found;
  const auto check = [&](const char* what, std::optional<double> value, std::optional<double> least,
                         const char* unit) {
    if (least && !value)
      refuse(
          "these samples give no {}; it takes an output of classes, and for accuracy labels that "
          "count from 0",
          what);
    if (least && *value < *least - 1e-9)
      found.push_back(
          fmt::format("{} is {:.2f}{}, under {:.2f}{}", what, *value, unit, *least, unit));
  };
  check("signal to noise", comparison.decibels(), thresholds.min_snr, " dB");
  check("agreement", comparison.agreement, thresholds.min_agreement, "%");
  check("accuracy", comparison.accuracy, thresholds.min_accuracy, "%");
  if (thresholds.max_drop)
    check("accuracy", comparison.accuracy,
          comparison.float_accuracy.value_or(0) - *thresholds.max_drop, "%");
  return found;
}

}  // namespace kilonet::compiler
