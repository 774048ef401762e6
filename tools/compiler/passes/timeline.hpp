// Follows the time axis from the inputs through every node, and gives it size 1.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "passes/rings.hpp"
#include "passes/stream.hpp"

namespace kilonet::compiler {

inline constexpr const char* kWithoutStream = "compile it without --stream";

/// Time is `axis` of these inputs.
struct Timing {
  int axis;
  int steps;
  std::vector<TensorId> inputs;
};

class Timeline {
 public:
  Timeline(Graph graph, const Timing& timing, const StreamOptions& options);

  Streamed one_step();

  /// Whether a window or a recurrent layer has met the time axis, even one that was then refused.
  bool slides() const { return slides_; }
  /// Whether a layer with weights takes one step at a time, as a pointwise one does.
  bool weighs_steps() const { return weighs_steps_; }
  /// Whether it refused a layer for what a stream cannot give it.
  bool met_edge_effect() const { return met_edge_effect_; }
  /// The first layer that takes a whole window before any has slid along it.
  const std::optional<Node>& early_join() const { return early_join_; }

 private:
  /// Steps of a tensor that a stream computes otherwise than a window does, and the layer to blame.
  struct EdgeEffect {
    int steps = 0;
    SourceLayer cause = {};
    bool is_recurrent = false;
  };

  /// A tensor with a time axis. Step i comes in run first + i * period of its cadence.
  struct TimeSeries {
    int axis;
    int steps;
    bool has_slid = false;
    /// Its first steps, which depend on where the window starts, and its last, which on the end.
    EdgeEffect start = {};
    EdgeEffect end = {};
    /// Of its first steps, those that are zeros from a Pad, and never come.
    EdgeEffect zeros = {};
  };

  void visit(Node& node);
  void pass_untimed(const Node& node);
  void recur(Node& node);
  void pad(Node& node, const op::Pad& pad);
  void slide(Node& node, WindowAxis& window);
  void crop(Node& node, Span& span);
  bool combine(Node& node);
  void join(Node& node);

  Cadence cadence_of(TensorId id) const { return graph_.tensors[id].cadence; }
  void set_series(TensorId id, const TimeSeries& series, Cadence cadence);
  Cadence ending_with_window(TensorId id, int step) const;
  RingWindow ring_window(TensorId id, Range steps, Cadence cadence) const;
  void read_through_ring(Node& node, TensorId& input, const RingWindow& ring);
  bool starts_afresh();
  void require_no_edge_effect(const EdgeEffect& start, const TimeSeries& series, Range steps);
  void require_all_steps(TensorId id);
  void require_length() const;
  [[noreturn]] void refuse_padding(const SourceLayer& layer);

  Graph graph_;
  Timing timing_;
  StreamOptions options_;
  std::map<TensorId, TimeSeries> series_;
  /// Tensors without a time axis whose values for a window are known only at its end.
  std::set<TensorId> evolving_;
  /// The layer that a refusal names.
  SourceLayer blamed_;
  bool slides_ = false;
  bool recurs_ = false;
  bool weighs_steps_ = false;
  bool met_edge_effect_ = false;
  std::optional<Node> early_join_;
};

}  // namespace kilonet::compiler
