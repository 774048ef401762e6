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

std::optional<ElementGains> element_gains_of(const Operands& operands) {
  const std::optional<ConstantArithmetic> arithmetic = arithmetic_of(operands);
  if (!arithmetic || !activation_of(operands.node.operation)->is_none()) return std::nullopt;
  const Tensor& constant = operands.graph.tensors[arithmetic->constant];
  const std::optional<Gains> by = arithmetic->gains_for(permuted(
      constant.floats(), Walk::repeating(constant.shape, operands.output().shape).offsets()));
  const auto has_inverse = [](float gain) { return std::isnormal(gain); };
  if (!by || !std::all_of(by->gains.begin(), by->gains.end(), has_inverse)) return std::nullopt;
  return ElementGains{*by, arithmetic->x};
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
