#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "kilonet/layers/int8_lstm_cell.hpp"

namespace kilonet::compiler {

/// The integers of an int8 LSTM, as TFLite Micro derives them. Each rescaling is proved not to
/// overflow for any input. With int16 values it has no channels, since WideFilters give those.
class Int8Lstm {
 public:
  Int8Lstm(const op::Recurrent& layer, const Operands& operands);
  Int8Lstm(const Int8Lstm&) = delete;
  Int8Lstm& operator=(const Int8Lstm&) = delete;

  const detail::Int8CellParameters& parameters() const { return parameters_; }
  const std::vector<layout::Int8Channel>& input_channels() const { return input_channels_; }
  const std::vector<layout::Int8Channel>& hidden_channels() const { return hidden_channels_; }

 private:
  detail::Int8CellParameters parameters_{};
  std::vector<std::int8_t> input_weights_;
  std::vector<std::int8_t> hidden_weights_;
  std::vector<layout::Int8Channel> input_channels_;
  std::vector<layout::Int8Channel> hidden_channels_;
};

}  // namespace kilonet::compiler
