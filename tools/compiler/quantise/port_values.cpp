#include "quantise/port_values.hpp"

#include <cmath>

#include "evaluate/evaluate.hpp"

namespace kilonet::compiler {
namespace {

/// One element for each index of `narrow`, if all that repeat it agree.
std::optional<std::vector<PortElement>> merged(const std::vector<PortElement>& elements,
                                               const Shape& shape, const Shape& narrow) {
  std::vector<PortElement> result(size_of(narrow), {{}, 1, 0, true});
  auto element = elements.begin();
  for (const int place : Walk::repeating(narrow, shape).offsets()) {
    PortElement& kept = result[place];
    const PortElement& next = *element++;
    if (!kept.is_idle && !next.is_idle && (kept.gain != next.gain || kept.offset != next.offset))
      return std::nullopt;
    Interval real = kept.real;
    real.join(next.real);
    if (kept.is_idle) kept = next;
    kept.real = real;
  }
  return result;
}

}  // namespace

Interval PortElement::values() const {
  const double a = (real.low - offset) / gain;
  const double b = (real.high - offset) / gain;
  return {std::min(a, b), std::max(a, b)};
}

void PortElement::substitute(double by_gain, double by_offset) {
  offset += gain * by_offset;
  gain *= by_gain;
}

PortValues::PortValues(const Graph& graph, const Samples& samples) {
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ports) {
      shapes_.push_back(graph.tensors[id].shape);
      starts_.push_back(starts_.back() + graph.tensors[id].size());
    }
  }
  elements_.resize(starts_.back());
  Evaluator evaluator(graph);
  samples.for_each("calibrating inputs and outputs", [&](const Sample& sample) {
    if (sample.starts) evaluator.reset();
    const std::vector<Floats> outputs = evaluator.run(sample.inputs);
    auto element = elements_.begin();
    for (const auto* ports : {&sample.inputs, &outputs}) {
      for (const Floats& values : *ports) {
        for (const float value : values) element++->real.join({double(value), double(value)});
      }
    }
  });
}

Labels PortValues::labels_of(std::size_t port) const {
  return axes_between(starts_[port], starts_[port + 1]);
}

std::size_t PortValues::port_of(int label) const {
  return std::upper_bound(starts_.begin(), starts_.end(), label) - starts_.begin() - 1;
}

Interval PortValues::real_range(std::size_t port) const {
  Interval range;
  for (const int label : labels_of(port)) range.join(elements_[label].real);
  return range;
}

double PortValues::finest_width(std::size_t port, Numbers numbers) const {
  Interval values;
  double finest = HUGE_VAL;
  for (const int label : labels_of(port)) {
    const PortElement& element = elements_[label];
    if (element.is_idle) continue;
    values.join(element.values());
    finest = std::min(finest, std::abs(element.gain));
  }
  return values.peak() == 0 ? HUGE_VAL : finest * values.width_in(numbers);
}

OwnScales PortValues::scales_of(std::size_t port) const {
  OwnScales scales = {shapes_[port], {}, {}};
  std::vector<PortElement> elements = permuted(elements_, labels_of(port));
  for (std::size_t axis = 0; axis < scales.shape.size(); ++axis) {
    Shape narrow = scales.shape;
    narrow[axis] = 1;
    if (std::optional<std::vector<PortElement>> fewer = merged(elements, scales.shape, narrow)) {
      elements = *std::move(fewer);
      scales.shape = narrow;
    }
  }
  for (const PortElement& element : elements) {
    scales.gains.push_back(
        static_cast<float>(element.is_idle ? std::max(element.real.peak(), 1.0) : element.gain));
    scales.offsets.push_back(static_cast<float>(element.offset));
  }
  return scales;
}

std::optional<ConstantArithmetic> arithmetic_of(const Operands& operands) {
  using Kind = op::Binary::Kind;
  const auto* const binary = std::get_if<op::Binary>(&operands.node.operation);
  const Tensor& output = operands.output();
  if (binary == nullptr || binary->kind > Kind::kDiv || !binary->activation.is_none() ||
      !output.is_float())
    return std::nullopt;
  const std::size_t x = operands.input(0).data ? 1 : 0;
  const Tensor& constant = operands.input(1 - x);
  if (!constant.data || operands.input(x).shape != output.shape ||
      (binary->kind == Kind::kDiv && x == 1))
    return std::nullopt;
  ConstantArithmetic arithmetic = {{}, operands.node.inputs[x]};
  for (const float value :
       permuted(constant.floats(), Walk::repeating(constant.shape, output.shape).offsets())) {
    const float sign = binary->kind == Kind::kSub ? -1 : 1;
    const bool adds = binary->kind <= Kind::kSub;
    const float gain = adds ? (x == 1 ? sign : 1) : binary->kind == Kind::kMul ? value : 1 / value;
    if (!std::isnormal(gain) || !std::isfinite(value)) return std::nullopt;
    arithmetic.gains.push_back(gain);
    arithmetic.offsets.push_back(adds ? (x == 1 ? value : sign * value) : 0);
  }
  return arithmetic;
}

void bypass(Node& node, const Graph& graph, TensorId x) {
  node.operation = op::Reshape{graph.tensors[x].shape};
  node.inputs = {x};
}

std::vector<double> spreads_with_room(std::vector<double> spreads,
                                      const std::vector<double>& weights) {
  double power = 0;
  double widest = 0;
  for (std::size_t i = 0; i < spreads.size(); ++i) {
    power += std::pow(spreads[i] * weights[i], 2) / static_cast<double>(spreads.size());
    widest = std::max(widest, spreads[i]);
  }
  for (std::size_t i = 0; i < spreads.size(); ++i) {
    const double room = power == 0 ? widest : std::min(std::sqrt(power) / 2 / weights[i], widest);
    spreads[i] = widest == 0 ? 1 : std::max({spreads[i], room, 0x1p-40 * widest});
  }
  return spreads;
}

}  // namespace kilonet::compiler
