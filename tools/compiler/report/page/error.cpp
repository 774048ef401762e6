// Quantisation error by layer, as signal to noise.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"

namespace kilonet::compiler::page {
namespace {

struct Point {
  std::size_t stage;
  const Loss* loss;
};

std::string in_decibels(const Noise& noise) {
  return noise.error == 0 ? "exact" : fmt::format("{:.1f}&nbsp;dB", noise.decibels());
}

/// The losses begin with those of the inputs, in order.
std::vector<Point> points_of(const Comparison& comparison, const Layers& layers) {
  std::vector<Point> points;
  points.reserve(comparison.losses.size());
  for (const Loss& loss : comparison.losses)
    points.push_back({loss.step ? layers.stage_of_step(*loss.step) : points.size(), &loss});
  return points;
}

/// From a multiple of `stride` to another, around all that is not exact.
struct Scale {
  int low = 0;
  int high = 10;
  int stride = 10;

  explicit Scale(const std::vector<Point>& points) {
    double least = 0;
    double most = 10;
    for (const Point& point : points) {
      for (const Noise& noise : {point.loss->own, point.loss->total}) {
        if (noise.error == 0) continue;
        least = std::min(least, noise.decibels());
        most = std::max(most, noise.decibels());
      }
    }
    while (most - least > 7 * stride) stride *= 2;
    low = stride * static_cast<int>(std::floor(least / stride));
    high = stride * static_cast<int>(std::ceil(most / stride));
  }

  double y(double decibels) const { return 100 * (high - decibels) / (high - low); }
};

std::string chart_of(const std::vector<Point>& points, const Layers& layers) {
  const Scale scale(points);
  std::string marks;
  for (int level = scale.low; level <= scale.high; level += scale.stride)
    marks += grid_line(scale.y(level), fmt::format("{} dB", level));
  const Point* previous = nullptr;
  std::string dots;
  for (const Point& point : points) {
    const Loss& loss = *point.loss;
    const double x = layers.middle(point.stage);
    if (loss.total.error != 0) {
      const Point& from = previous != nullptr ? *previous : point;
      marks += fmt::format(
          "<line class='so-far' x1='{:.2f}%' y1='{:.2f}%' x2='{:.2f}%' y2='{:.2f}%'/>\n",
          layers.middle(from.stage), scale.y(from.loss->total.decibels()), x,
          scale.y(loss.total.decibels()));
      previous = &point;
    }
    if (loss.own.error == 0) continue;
    dots += fmt::format(
        "<circle class='{}' cx='{:.2f}%' cy='{:.2f}%' r='{}'><title>{}: {} own, {} so far</title>"
        "</circle>\n",
        layers.colour(point.stage), x, scale.y(loss.own.decibels()), layers.times() > 40 ? 3 : 5,
        layers.title(point.stage), in_decibels(loss.own), in_decibels(loss.total));
  }
  if (previous == nullptr && dots.empty()) return "";
  return layers.chart("Signal to noise at each layer", marks + dots) +
         fmt::format("<p class='legend'>{}{}</p>\n",
                     key("dot k0", "own: against a float layer on the same input"),
                     key("line port", "so far: against the float model"));
}

std::string table_of(std::vector<Point> points, const Layers& layers) {
  std::stable_sort(points.begin(), points.end(), [](const Point& a, const Point& b) {
    return a.loss->own.share() > b.loss->own.share();
  });
  std::vector<Row> rows;
  rows.reserve(points.size());
  for (const auto& [stage, loss] : points) {
    rows.push_back({layers.label(stage), in_decibels(loss->own), in_decibels(loss->total),
                    fmt::format("{:.2f}%", 100 * loss->saturated_share())});
  }
  return table({{"Layer, worst first", ""},
                {"Own", "number short"},
                {"So far", "number short"},
                {"Saturated", "number short"}},
               rows);
}

std::string summary_of(const Comparison& comparison, bool on_calibration) {
  std::string markup = "<p>Signal to noise on " +
                       counted(static_cast<std::int64_t>(comparison.runs), "run") +
                       "; higher is better.";
  if (comparison.accuracy && comparison.float_accuracy) {
    markup += fmt::format(" Accuracy is {:.2f}%, and {:.2f}% in float.", *comparison.accuracy,
                          *comparison.float_accuracy);
  }
  if (comparison.agreement)
    markup +=
        fmt::format(" In {:.2f}% of them it picks the float model's class.", *comparison.agreement);
  if (on_calibration)
    markup += " It was calibrated on these same samples; others in <code>--data</code> are fairer.";
  return markup + "</p>\n";
}

bool is_float(const Layers& layers) {
  return std::all_of(layers.stages().begin(), layers.stages().end(),
                     [](const Stage& stage) { return stage.tensor->is_float(); });
}

}  // namespace

std::string error_section(const Findings& findings, const Layers& layers) {
  if (!findings.comparison) {
    return is_float(layers)
               ? "<p class='notice'>The model runs in float. To see what quantising it would cost, "
                 "add <code>--format int8 --calibration DATA</code>.</p>\n"
               : "<p class='notice'>Measuring the error takes samples. Add <code>--data "
                 "DATA</code>: an .npz or CSV file, or a .npy file for each input.</p>\n";
  }
  const Comparison& comparison = *findings.comparison;
  const std::vector<Point> points = points_of(comparison, layers);
  std::string markup =
      summary_of(comparison, findings.compared_on_calibration) + chart_of(points, layers);
  if (const std::optional<Advice>& advice = comparison.advice) {
    const Point& worst = points[advice->loss];
    markup += fmt::format("<p class='notice'>Most is lost in {}. To lose less: {}</p>\n",
                          layers.link(worst.stage), escaped(advice->remedy));
  }
  return markup + table_of(points, layers);
}

}  // namespace kilonet::compiler::page
