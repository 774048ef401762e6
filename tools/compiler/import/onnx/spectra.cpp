// ONNX's Fourier transforms, as products with a matrix. The last axis of a signal holds a real
// part, and perhaps an imaginary one.
#include <cmath>

#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

struct Fourier {
  int length;
  int outputs;
  /// The gain of each input.
  Floats window;
  bool inverse = false;

  /// As [output, its part, input, its part].
  Value matrix(Value signal) const {
    constexpr int kMostWeights = 1 << 23;
    const int parts = signal.dim(-1);
    if (parts != 1 && parts != 2) refuse("its last axis has {} values; give it 1 or 2", parts);
    const Shape shape = {outputs, 2, static_cast<int>(window.size()), parts};
    if (size_of(shape) > kMostWeights)
      refuse("a transform of {} points is too large; compute it before the model", length);
    Floats weights;
    for (int row = 0; row < 2 * outputs; ++row) {
      for (int column = 0; column < shape[2] * parts; ++column) {
        const auto turn =
            static_cast<double>(std::int64_t{row / 2} * (column / parts) % length) / length;
        // An imaginary input leads by a quarter turn, and an imaginary output lags by one.
        const double angle =
            2 * M_PI * ((inverse ? turn : -turn) + (column % parts - row % 2) / 4.0);
        const double cosine = std::cos(angle);
        weights.push_back(
            std::abs(cosine) < 1e-12 ? 0 : window[column / parts] * static_cast<float>(cosine));
      }
    }
    return signal.builder().floats(shape, weights);
  }
};

int length_of(NodeReader& node, std::size_t input, int otherwise) {
  const int length = node.optional_input(input) ? size_of({to_int(node.whole(input))}) : otherwise;
  if (length < 1) refuse("its length or step is under 1; export the model again");
  return length;
}

/// The inverse of a one-sided spectrum is real. Each bin but the ends also stands for its mirror.
Values read_transform(NodeReader& node) {
  const int axis =
      resolve_axis(node.optional_input(2) ? node.whole(2) : node.axis(node.opset() < 20 ? 1 : -2),
                   node.input()->rank());
  if (axis + 1 == node.input()->rank())
    refuse("it transforms the axis of the parts; the file is damaged");
  const bool inverse = node.flag("inverse");
  const bool from_half = node.flag("onesided") && inverse;
  const bool to_half = node.flag("onesided") && !inverse;
  const int given = node.input().dim(axis);
  const int length = length_of(node, 1, from_half ? 2 * (given - 1) : given);
  const Value x =
      move_axis(slice(node.input(), axis, {0, from_half ? length / 2 + 1 : length}), axis, -2);
  Floats gains(x.dim(-2), inverse ? 1 / static_cast<float>(length) : 1);
  for (int bin = 1; from_half && bin < x.dim(-2) && 2 * bin < length; ++bin) gains[bin] *= 2;
  const Value matrix =
      slice(Fourier{length, to_half ? length / 2 + 1 : length, gains, inverse}.matrix(x), 1,
            {0, from_half ? 1 : 2});
  const int depth = x.dim(-2) * x.dim(-1);
  const Value y = apply_weighted(op::Dense{}, reshape(x, {kOpen, depth}),
                                 {reshape(matrix, {kOpen, depth}), {}});
  Shape shape = x->shape;
  shape.back() = matrix.dim(1);
  shape[shape.size() - 2] = matrix.dim(0);
  return {move_axis(reshape(y, shape), -2, axis)};
}

/// A convolution along time.
Values read_short_time(NodeReader& node) {
  const Value x = node.input()->rank() == 2 ? unsqueeze(node.input(), {2}) : node.input();
  const std::optional<Value> window = node.optional_input(2);
  const int length = length_of(node, 3, window ? (*window)->size() : x.dim(1));
  const int bins = node.flag("onesided", true) ? length / 2 + 1 : length;
  const Floats gains = window ? reshape(*window, {length})->floats() : Floats(length, 1);
  const Value kernel =
      reshape(Fourier{length, bins, gains}.matrix(x), {2 * bins, length, 1, kOpen});
  const Value y = convolve(x, {kernel, {}}, {{{length, length_of(node, 1, 0)}}, {}});
  return {reshape(y, {y.dim(0), y.dim(1), bins, 2})};
}

/// first - second * cos(a) + third * cos(2a), where a goes once round.
Values cosine_window(NodeReader& node, float first, float second, float third) {
  const int size = length_of(node, 0, 0);
  const auto period = static_cast<float>(node.flag("periodic", true) ? size : size - 1);
  const Value angle =
      in_floats(counting(node.builder(), size)) * (static_cast<float>(2 * M_PI) / period);
  const Value window =
      map({Function::kCos}, angle) * -second + map({Function::kCos}, angle * 2) * third + first;
  return {cast(window, onnx_type(node.integer("output_datatype", 1)))};
}

Values read_hamming(NodeReader& node) {
  const float alpha = node.opset() < 29 ? 25.0F / 46 : 0.54F;
  return cosine_window(node, node.number("alpha", alpha), node.number("beta", 1 - alpha), 0);
}

}  // namespace

std::vector<OnnxEntry> onnx_spectra() {
  return {
      {"BlackmanWindow", [](NodeReader& n) { return cosine_window(n, 0.42F, 0.5F, 0.08F); }},
      {"DFT", read_transform, "as a product with a matrix"},
      {"HammingWindow", read_hamming},
      {"HannWindow", [](NodeReader& n) { return cosine_window(n, 0.5F, 0.5F, 0); }},
      {"STFT", read_short_time, "as a convolution, with a constant window"},
  };
}

}  // namespace kilonet::compiler
