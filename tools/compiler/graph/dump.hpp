// A graph as text, for people who want to see what each pass did.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Is shown the graph after each pass. A default one does nothing.
class PassObserver {
 public:
  using Callback = std::function<void(std::string_view pass, const Graph&)>;

  PassObserver() = default;
  explicit PassObserver(Callback callback) : callback_(std::move(callback)) {}

  void operator()(std::string_view pass, const Graph& graph) const {
    if (callback_) callback_(pass, graph);
  }

 private:
  Callback callback_;
};

/// A heading, and then a line for each input, state, node and output. A node reads as:
///
///   %2 int8 Q4 [1x8] = Dense(%0 int8 Q7 [1x4], %1 const int8 Q6 [8x4])  # layer 0 (Gemm "fc")
std::string dump_after(std::string_view pass, const Graph& graph);

}  // namespace kilonet::compiler
