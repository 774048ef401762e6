#include "schedule/program.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>
#include <type_traits>

#include "schedule/lower.hpp"
#include "schedule/memory_plan.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename T, typename... Listed>
constexpr bool kIsOneOf = (std::is_same_v<T, Listed> || ...);

Layer lower_node(const Operands& operands, Target target) {
  const auto choose = [&](const auto& operation) -> Layer {
    using Op = std::decay_t<decltype(operation)>;
    if constexpr (kIsOneOf<Op, op::Dense, op::Conv, op::Depthwise>) {
      return lower(operation, operands, target);
    } else if constexpr (kIsOneOf<Op, op::Pool, op::Mean, op::Binary, op::Unary, op::Pad,
                                  op::Softmax>) {
      return lower(operation, operands);
    } else {
      throw std::logic_error("shape arithmetic was not folded");
    }
  };
  return std::visit(choose, operands.node.operation);
}

Step make_step(const Operands& operands, Target target) {
  const Node& node = operands.node;
  Step step = {"", node.absorbed, lower_node(operands, target), operands.output(), {}};
  step.sources.push_back(node.source);
  for (const char c : node.source.kind) step.identifier += static_cast<char>(std::tolower(c));
  step.identifier += fmt::format("_{}", node.source.index);
  return step;
}

/// Builds the steps and their buffers in order. Until `finish`, a place holds a buffer's index.
class Scheduler {
 public:
  Scheduler(const Graph& graph, Target target) : graph_(graph) {
    program_.target = target;
    for (const TensorId id : graph.inputs)
      buffer_of_[id] = add_buffer(graph.tensors[id].bytes(), -1);
  }

  void add(const Node& node) {
    if (is_reshape(node.operation)) {
      buffer_of_[node.output] = buffer_of_[node.inputs[0]];
      return;
    }
    const auto now = static_cast<int>(program_.steps.size());
    Step step = make_step({graph_, node}, program_.target);
    for (const TensorId id : step.layer.inputs) step.places.push_back(read(id, now));
    step.places.emplace_back(buffer_of_[node.output] = add_buffer(step.output.bytes(), now));
    if (step.layer.workspace_bytes > 0) {
      step.places.emplace_back(add_buffer(step.layer.workspace_bytes, now));
    }
    program_.steps.push_back(std::move(step));
  }

  Program finish() {
    for (const TensorId id : graph_.outputs) {
      if (graph_.tensors[id].data) {
        refuse("the output {} is a constant; remove it from the model",
               literal(graph_.tensors[id].name));
      }
      read(id, static_cast<int>(program_.steps.size()));
    }
    for (std::size_t now = 0; now < program_.steps.size(); ++now) permit_overlaps(now);

    const MemoryPlan plan = plan_memory(needs_);
    if (!is_safe(plan, needs_)) throw std::logic_error("the memory plan overlaps");
    if (plan.bytes > (1 << 30)) refuse("the model needs over 1 GiB of RAM; use a smaller one");
    const auto offset = [&](int buffer) {
      return static_cast<int>(plan.offsets[static_cast<std::size_t>(buffer)]);
    };
    program_.scratch_bytes = static_cast<int>(plan.bytes);
    for (Step& step : program_.steps) {
      for (Place& place : step.places) {
        if (int* const buffer = std::get_if<int>(&place)) *buffer = offset(*buffer);
      }
    }
    for (const TensorId id : graph_.inputs) {
      program_.inputs.push_back({graph_.tensors[id], offset(buffer_of_[id])});
    }
    for (const TensorId id : graph_.outputs) {
      program_.outputs.push_back({graph_.tensors[id], offset(buffer_of_[id])});
    }
    return std::move(program_);
  }

 private:
  int add_buffer(int bytes, int now) {
    needs_.buffers.push_back({bytes, now, now});
    return static_cast<int>(needs_.buffers.size()) - 1;
  }

  Place read(TensorId id, int now) {
    if (graph_.tensors[id].data) {
      const auto [entry, is_new] =
          stored_as_.emplace(id, fmt::format("tensor_{}", stored_as_.size()));
      if (is_new) program_.stored.push_back({entry->second, graph_.tensors[id]});
      return entry->second;
    }
    needs_.buffers[static_cast<std::size_t>(buffer_of_[id])].last = now;
    return buffer_of_[id];
  }

  /// A step's output may overlap each input that no later step reads.
  void permit_overlaps(std::size_t now) {
    const Step& step = program_.steps[now];
    const std::size_t inputs = step.layer.inputs.size();
    std::map<std::size_t, int> leads;
    for (std::size_t i = 0; i < inputs; ++i) {
      if (const int* const buffer = std::get_if<int>(&step.places[i])) {
        int& lead = leads[static_cast<std::size_t>(*buffer)];
        lead = std::max(lead, step.layer.leads[i]);
      }
    }
    const auto output = static_cast<std::size_t>(std::get<int>(step.places[inputs]));
    for (const auto& [input, lead] : leads) {
      if (needs_.buffers[input].last != static_cast<int>(now)) continue;
      needs_.overlaps.push_back({output, input, lead, step.layer.lead_granule});
    }
  }

  const Graph& graph_;
  Program program_;
  MemoryNeeds needs_;
  std::map<TensorId, int> buffer_of_;
  std::map<TensorId, std::string> stored_as_;
};

}  // namespace

Program schedule(const Graph& graph, Target target) {
  Scheduler scheduler(graph, target);
  LayerRefusals refusals;
  for (const Node& node : graph.nodes) {
    refusals.attempt(describe(node.source), [&] { scheduler.add(node); });
  }
  refusals.throw_if_any();
  return scheduler.finish();
}

std::int64_t weight_bytes(const Program& program) {
  std::int64_t bytes = 0;
  std::int64_t widest = 1;
  const auto append = [&](std::int64_t size, std::int64_t alignment) {
    bytes = detail::divide_up(bytes, alignment) * alignment + size;
    widest = std::max(widest, alignment);
  };
  for (const Step& step : program.steps) {
    append(step.layer.constants.bytes, step.layer.constants.alignment);
  }
  for (const StoredTensor& stored : program.stored) {
    append(stored.tensor.bytes(), bytes_of(stored.tensor.type));
  }
  append(0, widest);
  return std::max<std::int64_t>(bytes, 1);
}

std::int64_t total_macs(const Program& program) {
  std::int64_t macs = 0;
  for (const Step& step : program.steps) macs += step.layer.macs;
  return macs;
}

}  // namespace kilonet::compiler
