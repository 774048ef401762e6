// Collects the steps of a head, forward and then backward, and plans the buffers that they name.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "schedule/memory_plan.hpp"
#include "train/head.hpp"

namespace kilonet::compiler {

/// Where floats start: in a buffer that has no offset yet, or at a fixed place.
struct Slot {
  Place place;
  std::optional<std::size_t> buffer = {};

  /// So many floats on. A constant has no parts.
  Slot operator+(int count) const {
    Slot later = *this;
    later.place.offset += 4 * count;
    return later;
  }
};

/// An operand of train::Flow.
struct Strided {
  Slot first;
  std::vector<int> strides;
};

class Tape {
 public:
  Tape(Graph graph, const Parameters& parameters, const ScheduleOptions& options);

  Graph& graph() { return graph_; }
  const Parameters& parameters() const { return parameters_; }

  /// The steps that follow are this node's.
  void begin(const Node& node) { node_ = &node; }

  Slot allocate(int count);
  Slot constant(const Tensor& tensor);
  Slot constant(const Floats& values);
  /// As two floats.
  Slot constant(Activation bounds);

  /// A tensor that has no slot yet gets one.
  Slot values(TensorId id);
  void put_at(TensorId id, Place place) { values_[id] = {place}; }
  /// Makes it a part of another tensor, `offset` floats in. So is its gradient.
  void alias(TensorId id, TensorId whole, int offset = 0);

  /// Whether it depends on a trained tensor.
  bool needs_gradient(TensorId id) const;
  void mark_for_gradient(TensorId id) { learning_.insert(part_of(id).whole); }
  bool has_gradient(TensorId id) const { return gradients_.count(part_of(id).whole) != 0; }
  /// The first call clears it, and backward steps add to it.
  Slot gradient(TensorId id);
  /// Adds floats that nothing else will read to a gradient. If it has none yet, they become it.
  void hand_over(Slot from, TensorId id);

  /// Adds a step that calls a function of kilonet::train.
  void call(const std::string& function, const std::vector<Slot>& operands);
  /// Adds the step that inference has for the node.
  void infer();
  /// At each index of `extent`: to += rule(from...).
  void flow(const char* rule, const Shape& extent, Strided to, std::vector<Strided> from);
  /// The same, into the gradient of a tensor that has that shape, or that repeats to it.
  void flow_back(const char* rule, const Shape& extent, TensorId id, std::vector<Strided> from);
  void clear(Slot first, int count);

  /// Ends the forward steps. The slots are alive here, and the first stays so.
  void turn(const std::vector<Slot>& slots);
  /// Fills in the steps and what they need. After that, place_of() is final.
  void finish(Head& head);
  Place place_of(const Slot& slot) const;

 private:
  struct Part {
    TensorId whole;
    int offset;
  };

  Part part_of(TensorId id) const;
  /// Whether `count` floats would be all of its gradient, which has not started.
  bool would_start(TensorId id, int count) const;
  /// The first operand is written, by a member of train::Flow.
  void call_flow(const char* member, const char* rule, const Shape& extent,
                 std::vector<Strided> operands);
  void use(const Slot& slot);
  void add(Step step, const std::vector<Slot>& operands);

  Graph graph_;
  const Parameters& parameters_;
  ScheduleOptions options_;
  const Node* node_ = nullptr;
  std::map<TensorId, Part> parts_;
  /// By the whole tensor.
  std::map<TensorId, Slot> values_;
  std::map<TensorId, Slot> gradients_;
  std::set<TensorId> learning_;
  std::vector<Tensor> stored_;
  std::vector<std::pair<Step, std::vector<Slot>>> steps_;
  std::size_t forward_count_ = 0;
  std::optional<Slot> output_;
  /// Time counts the steps, and the turn.
  int now_ = 0;
  MemoryNeeds needs_;
  MemoryPlan plan_;
};

/// A node's backward steps. They find its outputs' gradients whole, and may use them up.
using Backward = std::function<void()>;

/// Each adds a node's forward steps, or refuses a node that has no backward ones.
Backward record_weighted(Tape& tape, const Node& node);
Backward record_gru(Tape& tape, const Node& node);
Backward record_weightless(Tape& tape, const Node& node);

/// Whether the output of a function tells its slope.
bool has_slope_at_output(const op::Unary& unary);
/// Stops the output's gradient where the node's fused activation clamped.
void pass_bounds(Tape& tape, const Node& node);

}  // namespace kilonet::compiler
