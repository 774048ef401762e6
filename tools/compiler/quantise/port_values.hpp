// The elements of a model's inputs and outputs, while they get scales of their own.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "data/samples.hpp"
#include "evaluate/labels.hpp"
#include "passes/gains.hpp"
#include "quantise/format.hpp"

namespace kilonet::compiler {

/// The label of an element that is in no port.
inline constexpr int kNoElement = -1;

/// The peak that values are brought to. It leaves a Q format from -1 to 1 room for other samples.
inline constexpr double kOwnLevel = 0.8;

/// It starts empty.
struct Interval {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void join(Interval other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
  bool is_empty() const { return low > high; }
  double peak() const { return is_empty() ? 0 : std::max(-low, high); }
  /// Of the format's range that holds it.
  double width_in(Numbers numbers) const {
    return numbers == Numbers::kAffine8 ? std::max(high, 0.0) - std::min(low, 0.0) : 2 * peak();
  }
};

/// real = gain * value + offset, where the value is what the graph holds.
struct PortElement {
  Interval real;
  double gain = 1;
  double offset = 0;
  /// Whether no layer reads it, so that any scale will do.
  bool is_idle = false;

  Interval values() const;
  /// From now on the graph holds v in place of by_gain * v + by_offset.
  void substitute(double by_gain, double by_offset);
};

/// All elements in one list: port after port, the inputs first.
class PortValues {
 public:
  PortValues(const Graph& graph, const Samples& samples);

  Labels labels_of(std::size_t port) const;
  std::size_t port_of(int label) const;
  PortElement& operator[](int label) { return elements_[label]; }
  const PortElement& operator[](int label) const { return elements_[label]; }
  int size() const { return static_cast<int>(elements_.size()); }

  Interval real_range(std::size_t port) const;
  /// The width, in real values, of the range that the port's finest element has in these numbers.
  double finest_width(std::size_t port, Numbers numbers) const;
  OwnScales scales_of(std::size_t port) const;

 private:
  std::vector<Shape> shapes_;
  /// The first label of each port, and the end.
  std::vector<int> starts_ = {0};
  std::vector<PortElement> elements_;
};

/// For a node that only adds a constant to `x`, or multiplies it by one, in a way that can be
/// undone. It has an entry for each element.
struct ElementGains : Gains {
  TensorId x;
};
std::optional<ElementGains> element_gains_of(const Operands& operands);

/// `spreads` are the greatest deviations of channels, and `weights` what a unit of each counts for.
/// A channel that was quiet on the samples gets the room to count half as much as a mean one.
std::vector<double> spreads_with_room(std::vector<double> spreads,
                                      const std::vector<double>& weights);

}  // namespace kilonet::compiler
