#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "kilonet/tensor/channel.hpp"

namespace kilonet::compiler {

/// The output channels of a Dense or a convolution, as a layout's `pack` takes them. Each sum is
/// proved to fit 32 bits for every input. A channel that gives only one value, or two, gets
/// an equal output stage, so that its odd scale cannot keep the layer from a fast layout.
class Filters {
 public:
  Filters(const Operands& operands, Activation activation);
  Filters(const Filters&) = delete;
  Filters& operator=(const Filters&) = delete;

  layout::Shape shape() const { return shape_; }
  const std::vector<layout::Int8Channel>& channels() const { return channels_; }
  Bounds<std::int8_t> bounds() const { return bounds_; }

  /// Whether the bounds hide every result below the zero point.
  bool rectified() const { return rectified_; }

 private:
  void add_channel(std::int8_t* weights, std::int64_t bias, Rescale rescale);

  layout::Shape shape_{};
  Bounds<std::int8_t> bounds_;
  bool rectified_;
  std::vector<std::int8_t> weights_;
  std::vector<layout::Int8Channel> channels_;
};

}  // namespace kilonet::compiler
