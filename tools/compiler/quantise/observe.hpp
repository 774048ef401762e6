// Runs a float graph on samples, and keeps what the quantiser needs to know of its values.
#pragma once

#include <map>
#include <utility>

#include "data/samples.hpp"
#include "quantise/histogram.hpp"
#include "quantise/moments.hpp"

namespace kilonet::compiler {

struct Observed {
  Histogram histogram;
  /// The greatest magnitude at each index of the last axis.
  Floats channel_peaks;
};

struct Observations {
  std::size_t rows = 0;
  std::size_t runs = 0;
  /// Of each tensor that is not a constant. A recurrent layer's output covers all its steps.
  std::map<TensorId, Observed> tensors;
  /// Of an LSTM's memory at all steps, by the layer's first output.
  std::map<TensorId, Histogram> memories;
  /// By a node's first output, and the matrix's index.
  std::map<std::pair<TensorId, std::size_t>, Moments> moments;
};

/// True for one index in each `stride`, at places that follow no period.
bool is_picked(std::size_t index, std::size_t stride);

Observations observe(const Graph& graph, const Samples& samples, bool with_moments);

}  // namespace kilonet::compiler
