// ONNX's Resize and Upsample, one axis at a time.
#include <algorithm>

#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

enum class Transform { kHalfPixel, kAsymmetric, kAlignCorners, kPytorch, kSymmetric, kForNearest };
enum class Nearest { kHalfDown, kHalfUp, kDown, kUp };
enum class Method { kNearest, kLinear, kCubic };

struct Stretch {
  int from;
  int to;
  float scale;

  /// Where an output lies among the inputs.
  float position(Transform transform, int index) const {
    const auto at = static_cast<float>(index);
    const auto inputs = static_cast<float>(from);
    const auto outputs = static_cast<float>(to);
    if (transform == Transform::kAsymmetric) return at / scale;
    if (transform == Transform::kForNearest) return (at + 0.5F) / scale;
    if (transform == Transform::kAlignCorners)
      return to == 1 ? 0 : at * (inputs - 1) / (outputs - 1);
    if (transform == Transform::kPytorch && to == 1) return 0;
    const float offset =
        transform == Transform::kSymmetric ? inputs / 2 * (1 - outputs / (scale * inputs)) : 0;
    return offset + (at + 0.5F) / scale - 0.5F;
  }
};

float rounded(Nearest rounding, float position) {
  if (rounding == Nearest::kDown) return std::floor(position);
  if (rounding == Nearest::kUp) return std::ceil(position);
  return rounding == Nearest::kHalfDown ? std::ceil(position - 0.5F) : std::floor(position + 0.5F);
}

Stretch checked(int from, float to, float scale) {
  if (from < 1 || !(to >= 1 && to < 1 << 20))
    refuse("it resizes an axis of {} to {}; export the model again", from, to);
  return {from, static_cast<int>(to), scale};
}

std::vector<Stretch> stretches_of(NodeReader& node, const Shape& lengths) {
  const std::size_t scales_at = node.opset() < 11 ? 1 : 2;
  Floats scales =
      node.optional_input(scales_at) ? node.input(scales_at)->floats() : node.numbers("scales");
  const Floats sizes = node.optional_input(3) ? node.input(3)->floats() : Floats();
  const std::size_t policy =
      node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if ((sizes.empty() ? scales : sizes).size() != lengths.size())
    refuse("it needs a scale or a size for each axis; the file is damaged");
  scales.resize(lengths.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    scales[i] = sizes[i] / static_cast<float>(lengths[i]);
  const bool keeps_ratio = !sizes.empty() && policy != 0;
  const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const float scale = !keeps_ratio ? scales[i] : policy == 1 ? *least : *most;
    const float size = static_cast<float>(lengths[i]) * scale;
    stretches.push_back(checked(lengths[i],
                                keeps_ratio     ? std::round(size)
                                : sizes.empty() ? size
                                                : sizes[i],
                                scale));
  }
  return stretches;
}

/// Weighs the inputs around a position by their distance.
struct Filter {
  Method method;
  float cubic_slope;
  /// Whether it widens where the axis shrinks.
  bool antialiases;
  /// If not, the ends repeat.
  bool excludes_outside;

  float weight(float distance) const {
    const float d = std::abs(distance);
    const float a = cubic_slope;
    if (method == Method::kLinear) return std::max(1 - d, 0.0F);
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
  }

  /// As a product with a matrix, which has a row for each position.
  Value apply(Value x, int axis, const Stretch& stretch, const Floats& positions) const {
    const float zoom = antialiases ? std::min(stretch.scale, 1.0F) : 1;
    const int reach = static_cast<int>(2 / zoom) + 1;
    Floats matrix(size_of({stretch.to, stretch.from}));
    auto row = matrix.begin();
    for (const float position : positions) {
      const auto centre = static_cast<int>(std::floor(position));
      float total = 0;
      for (int tap = centre - reach; tap <= centre + reach; ++tap) {
        const int inside = std::clamp(tap, 0, stretch.from - 1);
        if (excludes_outside && inside != tap) continue;
        const float share = weight((static_cast<float>(tap) - position) * zoom);
        row[inside] += share;
        total += share;
      }
      row =
          std::transform(row, row + stretch.from, row, [&](float share) { return share / total; });
    }
    const Value weights = x.builder().floats({stretch.to, stretch.from}, matrix);
    return move_axis(apply_weighted(op::Dense{}, move_axis(x, axis, -1), {weights, {}}), -1, axis);
  }
};

Filter filter_of(NodeReader& node) {
  const auto method =
      node.text("mode", "") == "bilinear"
          ? Method::kLinear
          : static_cast<Method>(node.choice("mode", {"nearest", "linear", "cubic"}));
  return {method, node.number("cubic_coeff_a", -0.75F), node.flag("antialias"),
          node.flag("exclude_outside")};
}

/// Before opset 11 positions are asymmetric, and round down unless the axis shrinks.
Values read_resize(NodeReader& node) {
  const bool is_old = node.opset() < 11;
  const Filter filter = filter_of(node);
  const auto transform =
      is_old ? Transform::kAsymmetric
             : static_cast<Transform>(
                   node.choice("coordinate_transformation_mode",
                               {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel",
                                "half_pixel_symmetric", "tf_half_pixel_for_nn"}));
  const auto rounding = static_cast<Nearest>(
      node.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  node.has("extrapolation_value");
  Value x = node.input();
  Axes axes = node.has("axes") ? to_ints(node.integers("axes")) : axes_between(0, x->rank());
  for (int& axis : axes) axis = resolve_axis(axis, x->rank());
  if (std::set<int>(axes.begin(), axes.end()).size() != axes.size())
    refuse("it names an axis twice; the file is damaged");
  const std::vector<Stretch> stretches = stretches_of(node, permuted(x->shape, axes));
  for (std::size_t i = axes.size(); i-- > 0;) {
    const Stretch& stretch = stretches[i];
    if (stretch.scale == 1) continue;
    const Nearest rule = !is_old ? rounding : stretch.scale < 1 ? Nearest::kUp : Nearest::kDown;
    const bool is_nearest = filter.method == Method::kNearest;
    Floats positions;
    for (int index = 0; index < stretch.to; ++index) {
      const float position = stretch.position(transform, index);
      positions.push_back(is_nearest ? rounded(rule, position) : position);
    }
    const bool is_wide =
        filter.method == Method::kCubic || (!is_nearest && filter.antialiases && stretch.scale < 1);
    x = is_wide ? filter.apply(x, axes[i], stretch, positions)
                : resample(x, axes[i], positions, !is_nearest);
  }
  return {x};
}

}  // namespace

std::vector<OnnxEntry> onnx_resizing() {
  return {{"Resize", read_resize, "nearest, linear or cubic; no tf_crop_and_resize"},
          {"Upsample", read_resize}};
}

}  // namespace kilonet::compiler
