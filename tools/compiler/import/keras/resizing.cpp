// Keras's layers that change the size of a picture. They resample as tf.image.resize does.
#include <algorithm>
#include <numeric>

#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

struct Method {
  std::string name;
  bool antialias = false;
};

/// Keys's cubic, with a = -1/2.
double cubic(double distance) {
  if (distance >= 2) return 0;
  return distance >= 1 ? ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
                       : (1.5 * distance - 2.5) * distance * distance + 1;
}

double lanczos(double distance, double radius) {
  const double angle = std::acos(-1.0) * distance;
  if (distance > radius) return 0;
  return distance <= 1e-3 ? 1
                          : radius * std::sin(angle) * std::sin(angle / radius) / (angle * angle);
}

/// The weight of the input `index` in the output that lies at `position` and is `width` wide.
double weight_of(const Method& method, double position, double width, int index) {
  if (method.name == "area") {
    return std::max(
        std::min(index + 0.5, position + width / 2) - std::max(index - 0.5, position - width / 2),
        0.0);
  }
  // Without antialiasing, the cubic comes from a table.
  constexpr double kTableSteps = 1024;
  if (method.name == "bicubic" && !method.antialias)
    position = std::rint(position * kTableSteps) / kTableSteps;
  const double distance =
      std::abs(index - position) / (method.antialias ? std::max(width, 1.0) : 1);
  if (method.name == "bilinear") return std::max(1 - distance, 0.0);
  if (method.name == "bicubic") return cubic(distance);
  if (method.name == "lanczos3") return lanczos(distance, 3);
  if (method.name == "lanczos5") return lanczos(distance, 5);
  refuse("its interpolation {} is not supported; use nearest, bilinear, bicubic or area",
         literal(method.name));
}

/// Each output is a weighted mean of the inputs.
Value filtered(Value x, int axis, const Floats& positions, const Method& method) {
  const Shape shape = {static_cast<int>(positions.size()), x.dim(axis)};
  Floats matrix;
  matrix.reserve(size_of(shape));
  std::vector<double> row(shape[1]);
  for (const float position : positions) {
    for (int i = 0; i < shape[1]; ++i)
      row[i] = weight_of(method, double(position), 1.0 * shape[1] / shape[0], i);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (const double weight : row) matrix.push_back(static_cast<float>(weight / total));
  }
  const Weights weights = {x.builder().floats(shape, matrix), {}};
  return move_axis(apply_weighted(op::Dense{}, move_axis(x, axis, -1), weights), -1, axis);
}

Value resized(Value x, int axis, int length, const Method& method) {
  if (length < 1 || x.dim(axis) < 1) refuse("its size is under 1; the file is damaged");
  if (length == x.dim(axis)) return x;
  const bool nearest = method.name == "nearest";
  const float width = static_cast<float>(x.dim(axis)) / static_cast<float>(length);
  Floats positions(size_of({length}));
  for (int i = 0; i < length; ++i)
    positions[i] = (static_cast<float>(i) + 0.5F) * width - (nearest ? 0 : 0.5F);
  if (nearest || (method.name == "bilinear" && (!method.antialias || width < 1)))
    return resample(x, axis, positions, !nearest);
  return filtered(x, axis, positions, method);
}

/// `size` has a length for each axis between the batch and the channels.
Value resized(Value x, const Shape& size, const Method& method) {
  const auto rank = static_cast<int>(size.size());
  for (int i = 0; i < rank; ++i) x = resized(x, -2 - i, size[rank - 1 - i], method);
  return x;
}

Value centre_of(Value x, const Shape& size) {
  for (const int i : {0, 1}) {
    const int start = (x.dim(i - 3) - size[i]) / 2;
    x = slice(x, i - 3, {start, start + size[i]});
  }
  return x;
}

/// The height that has the aspect of `size` with the width of `x`, and the other way round.
Shape with_aspect(Value x, const Shape& size) {
  if (size[0] < 1 || size[1] < 1) refuse("its size is under 1; the file is damaged");
  return {to_int(std::int64_t{x.dim(-2)} * size[0] / size[1]),
          to_int(std::int64_t{x.dim(-3)} * size[1] / size[0])};
}

Value cropped_to_aspect(Value x, const Shape& size) {
  Shape kept = with_aspect(x, size);
  for (const int i : {0, 1}) kept[i] = std::max(std::min(kept[i], x.dim(i - 3)), 1);
  return centre_of(x, kept);
}

Value padded_to_aspect(Value x, const Shape& size, float filling) {
  const Shape wanted = with_aspect(x, size);
  std::vector<int> cells(x->rank());
  for (const int i : {0, 1}) cells[x->rank() + i - 3] = std::max(wanted[i] - x.dim(i - 3), 0) / 2;
  return x.builder().apply(op::Pad{cells, cells, filling}, {x});
}

/// A picture may lack its batch.
template <typename Work>
Value with_picture(Call& call, Work work) {
  if (call.text("data_format", "") != "channels_first") return work(call.x());
  return move_axis(work(move_axis(call.x(), -3, -1)), -1, -3);
}

Shape size_in(Call& call) {
  return call.has("size") ? call.sizes("size", 2, 0)
                          : Shape{call.integer("height", 0), call.integer("width", 0)};
}

Values read_resizing(Call& call) {
  const Shape size = size_in(call);
  const Method method = {call.text(call.either("method", "interpolation"), "bilinear"),
                         call.flag("antialias", false)};
  call.require("fill_mode", "constant");
  const float filling = call.number("fill_value", 0);
  return {with_picture(call, [&](Value x) {
    if (call.flag("crop_to_aspect_ratio", false)) x = cropped_to_aspect(x, size);
    if (call.flag("pad_to_aspect_ratio", false)) x = padded_to_aspect(x, size, filling);
    return resized(x, size, method);
  })};
}

/// A picture that is too small is enlarged.
Values read_centre_crop(Call& call) {
  const Shape size = size_in(call);
  return {with_picture(call, [&](Value x) {
    const bool fits = size[0] > 0 && size[0] <= x.dim(-3) && size[1] > 0 && size[1] <= x.dim(-2);
    return fits ? centre_of(x, size) : resized(cropped_to_aspect(x, size), size, {"bilinear"});
  })};
}

template <int Rank>
Values read_upsampling(Call& call) {
  Shape size = call.sizes("size", Rank, 2);
  const Method method = {call.text("interpolation", "nearest")};
  return {with_channels_last(call, [&](Value x) {
    for (int i = 0; i < Rank; ++i) size[i] = size_of({x.dim(1 + i), size[i]});
    return resized(x, size, method);
  })};
}

}  // namespace

KerasEntries keras_resizing() {
  constexpr const char* kMethods = "nearest, bilinear, bicubic, area or Lanczos";
  return {
      {"CenterCrop", read_centre_crop},
      {"Resizing ops.Resize tf.image.resize", read_resizing, kMethods},
      {"UpSampling1D", read_upsampling<1>},
      {"UpSampling2D", read_upsampling<2>, kMethods},
  };
}

}  // namespace kilonet::compiler
