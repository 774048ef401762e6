#include "train/tape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "graph/layer_names.hpp"
#include "kernels/cpp_text.hpp"
#include "kernels/table.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Drops the axes of size 1, and joins neighbours that all operands walk as one.
Shape join_axes(const Shape& extent, std::vector<Strided>& operands) {
  Shape joined;
  std::vector<std::vector<int>> strides(operands.size());
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    if (extent[axis] == 1) continue;
    bool continues = !joined.empty();
    for (std::size_t i = 0; continues && i < operands.size(); ++i)
      continues = strides[i].back() == operands[i].strides[axis] * extent[axis];
    if (!continues) joined.push_back(1);
    joined.back() *= extent[axis];
    for (std::size_t i = 0; i < operands.size(); ++i) {
      strides[i].resize(joined.size());
      strides[i].back() = operands[i].strides[axis];
    }
  }
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i].strides = with_rank(strides[i], 1);
  return with_rank(joined, 1);
}

}  // namespace

Tape::Tape(Graph graph, const Parameters& parameters, const ScheduleOptions& options)
    : graph_(std::move(graph)), parameters_(parameters), options_(options) {}

Slot Tape::allocate(int count) {
  needs_.buffers.push_back({4 * std::int64_t{count}, INT_MAX, 0});
  return {{}, needs_.buffers.size() - 1};
}

Slot Tape::constant(const Tensor& tensor) {
  const auto same = std::find_if(stored_.begin(), stored_.end(),
                                 [&](const Tensor& any) { return any.data == tensor.data; });
  const auto index = static_cast<int>(same - stored_.begin());
  if (same == stored_.end()) stored_.push_back(tensor);
  return {{Area::kConstants, index}};
}

Slot Tape::constant(const Floats& values) {
  Tensor tensor;
  tensor.name = node_ == nullptr ? "trained" : node_->source.name;
  tensor.set_floats(values);
  return constant(tensor);
}

Slot Tape::constant(Activation bounds) {
  return constant(elements_of<float>(compiler::constant(bounds).bytes));
}

Tape::Part Tape::part_of(TensorId id) const {
  const auto part = parts_.find(id);
  return part == parts_.end() ? Part{id, 0} : part->second;
}

Slot Tape::values(TensorId id) {
  const auto [whole, offset] = part_of(id);
  const Tensor& tensor = graph_.tensors[whole];
  if (tensor.data) return constant(tensor);
  if (values_.count(whole) == 0) values_[whole] = allocate(tensor.size());
  return values_[whole] + offset;
}

void Tape::alias(TensorId id, TensorId whole, int offset) {
  parts_[id] = {part_of(whole).whole, part_of(whole).offset + offset};
}

bool Tape::needs_gradient(TensorId id) const { return learning_.count(part_of(id).whole) != 0; }

Slot Tape::gradient(TensorId id) {
  const auto [whole, offset] = part_of(id);
  if (!has_gradient(id)) {
    const int count = graph_.tensors[whole].size();
    clear(gradients_[whole] = allocate(count), count);
  }
  return gradients_[whole] + offset;
}

bool Tape::would_start(TensorId id, int count) const {
  return !has_gradient(id) && graph_.tensors[id].size() == count &&
         graph_.tensors[part_of(id).whole].size() == count;
}

void Tape::hand_over(Slot from, TensorId id) {
  const int count = graph_.tensors[id].size();
  if (would_start(id, count)) {
    gradients_[part_of(id).whole] = from;
  } else {
    flow("Same", {count}, {gradient(id), {1}}, {{from, {1}}});
  }
}

void Tape::call(const std::string& function, const std::vector<Slot>& operands) {
  Step step = {};
  step.call = function;
  add(std::move(step), operands);
}

void Tape::infer() {
  Step step = {};
  step.layer = lower({graph_, *node_}, {options_.target});
  step.identifier = fmt::format("{}_{}_{}", step.layer.name, node_->source.index, steps_.size());
  std::vector<Slot> operands;
  for (const TensorId id : step.layer.inputs) operands.push_back(values(id));
  operands.push_back(values(node_->output()));
  if (step.layer.workspace_bytes > 0)
    operands.push_back(allocate(detail::divide_up(step.layer.workspace_bytes, 4)));
  add(std::move(step), operands);
}

void Tape::call_flow(const char* member, const char* rule, const Shape& extent,
                     std::vector<Strided> operands) {
  std::string type = fmt::format("Flow<train::rule::{}, {}", rule,
                                 tensor_type(Tensor(), join_axes(extent, operands)));
  std::vector<Slot> slots;
  for (const Strided& operand : operands) {
    type += fmt::format(", train::Strides<{}>", to_cpp(operand.strides));
    slots.push_back(operand.first);
  }
  std::rotate(slots.begin(), slots.begin() + 1, slots.end());
  call(type + ">::" + member, slots);
}

void Tape::flow(const char* rule, const Shape& extent, Strided to, std::vector<Strided> from) {
  from.insert(from.begin(), std::move(to));
  call_flow("add", rule, extent, std::move(from));
}

void Tape::flow_back(const char* rule, const Shape& extent, TensorId id,
                     std::vector<Strided> from) {
  const bool starts = would_start(id, size_of(extent));
  if (starts) gradients_[part_of(id).whole] = allocate(size_of(extent));
  from.insert(from.begin(),
              {gradient(id), Walk::repeating(graph_.tensors[id].shape, extent).strides});
  call_flow(starts ? "set" : "add", rule, extent, std::move(from));
}

void Tape::clear(Slot first, int count) { call(fmt::format("clear<{}>", count), {first}); }

void Tape::use(const Slot& slot) {
  if (!slot.buffer) return;
  Buffer& buffer = needs_.buffers[*slot.buffer];
  buffer = {buffer.bytes, std::min(buffer.first, now_), now_};
}

void Tape::add(Step step, const std::vector<Slot>& operands) {
  step.source = node_->source;
  step.sources = sources_of(*node_);
  for (const Slot& slot : operands) use(slot);
  steps_.emplace_back(std::move(step), operands);
  ++now_;
}

void Tape::turn(const std::vector<Slot>& slots) {
  for (const Slot& slot : slots) use(slot);
  output_ = slots.front();
  forward_count_ = steps_.size();
  ++now_;
}

void Tape::finish(Head& head) {
  use(output_.value());
  for (Buffer& buffer : needs_.buffers) buffer.first = std::min(buffer.first, buffer.last);
  plan_ = plan_memory(needs_);
  if (plan_.bytes > (1 << 30)) refuse("training needs over 1 GiB of RAM; train fewer layers");
  head.forward.bytes.scratch = static_cast<int>(plan_.bytes);
  head.forward.stored = stored_;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    auto& [step, operands] = steps_[i];
    for (const Slot& slot : operands) step.places.push_back(place_of(slot));
    (i < forward_count_ ? head.forward.steps : head.backward).push_back(std::move(step));
  }
}

Place Tape::place_of(const Slot& slot) const {
  Place place = slot.place;
  if (slot.buffer) place.offset += static_cast<int>(plan_.offsets.at(*slot.buffer));
  return place;
}

}  // namespace kilonet::compiler
