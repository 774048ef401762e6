// ONNX's branches and loops.
#include <algorithm>

#include "builder/logic.hpp"
#include "builder/loops.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

void require_count(const Values& results, std::size_t count) {
  if (results.size() != count)
    refuse("its graph gives {} outputs, not {}; export the model again", results.size(), count);
}

/// Where only the device knows the condition, it computes both branches and chooses.
Values read_if(NodeReader& node) {
  for (const char* branch : {"then_branch", "else_branch"}) node.has(branch);
  const Value condition = reshape(node.truth(), {});
  if (condition->data) return node.run(is_true(condition) ? "then_branch" : "else_branch", {});
  return concerning("its condition depends on the model's inputs, so both branches must run", [&] {
    Values results = node.run("then_branch", {});
    const Values others = node.run("else_branch", {});
    require_count(others, results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i]->shape != others[i]->shape) {
        refuse("they give {} and {}; export the model with one of them",
               to_string(results[i]->shape), to_string(others[i]->shape));
      }
      if (node.import().sequences.count(results[i].id()) != 0)
        refuse("they give sequences; export the model with tensors");
      results[i] = select(condition, results[i], others[i]);
    }
    return results;
  });
}

/// The values that pass from round to round, and those that each round leaves.
class Rounds {
 public:
  Rounds(NodeReader& node, Values carried) : carried_(std::move(carried)) {
    if (static_cast<int>(carried_.size()) > node.output_count())
      refuse("it has fewer outputs than states; the file is damaged");
    left_.resize(node.output_count() - carried_.size());
    node.has("body");
  }

  const Values& carried() const { return carried_; }
  std::size_t lists() const { return left_.size(); }

  void record(const Values& results) {
    require_count(results, carried_.size() + left_.size());
    std::copy_n(results.begin(), carried_.size(), carried_.begin());
    for (std::size_t i = 0; i < left_.size(); ++i) left_[i].push_back(results[carried_.size() + i]);
  }

  /// The last carried values, and then each list, stacked on its axis.
  Values results(const Integers& axes, const Integers& backward) {
    Values all = carried_;
    for (std::size_t i = 0; i < left_.size(); ++i) {
      if (left_[i].empty()) refuse("it has no rounds; remove it from the model");
      if (backward[i] != 0) std::reverse(left_[i].begin(), left_[i].end());
      all.push_back(stack(left_[i], to_int(axes[i])));
    }
    return all;
  }

 private:
  Values carried_;
  std::vector<Values> left_;
};

/// Without a first condition, ONNX ignores those of the rounds, but ONNX Runtime does not.
Values read_loop(NodeReader& node) {
  Builder& builder = node.builder();
  const std::int64_t most = node.optional_input(0) ? node.whole(0) : INT64_MAX;
  const bool has_condition = node.optional_input(1).has_value();
  Value goes_on = has_condition ? node.input(1) : node.boolean(builder.integers({}, {1}));
  Rounds rounds(node, node.inputs(2));
  add_rounds(builder, [&](int round) {
    if (round >= most || (has_condition && !is_true(goes_on))) return false;
    if (!has_condition && !is_all(goes_on, 1))
      refuse("runtimes differ on a loop that ends early without a condition input; give it one");
    Values inputs = rounds.carried();
    inputs.insert(inputs.begin(), {builder.integers({}, {round}), goes_on});
    const Values results = node.run("body", inputs);
    if (results.empty()) refuse("its body gives no condition; the file is damaged");
    goes_on = results[0];
    rounds.record({results.begin() + 1, results.end()});
    return true;
  });
  return rounds.results(Integers(rounds.lists()), Integers(rounds.lists()));
}

Integers for_each(NodeReader& node, const char* name, std::size_t count) {
  Integers values = node.has(name) ? node.integers(name) : Integers(count);
  if (values.size() != count) refuse("its {} needs {} values; the file is damaged", name, count);
  return values;
}

Values read_scan(NodeReader& node) {
  if (node.opset() < 9) refuse("it is not supported before opset 9; export with a later one");
  const Values all = node.inputs();
  const int count = node.count("num_scan_inputs");
  if (count > static_cast<int>(all.size())) refuse("it has too few inputs; the file is damaged");
  const Values scanned(all.end() - count, all.end());
  const Axes axes = to_ints(for_each(node, "scan_input_axes", count));
  const Integers backward = for_each(node, "scan_input_directions", count);
  const int steps = scanned[0].dim(axes[0]);
  Rounds rounds(node, {all.begin(), all.end() - count});
  add_rounds(node.builder(), [&](int round) {
    if (round == steps) return false;
    Values inputs = rounds.carried();
    for (int i = 0; i < count; ++i) {
      if (scanned[i].dim(axes[i]) != steps)
        refuse("its inputs differ in length; export the model again");
      inputs.push_back(take(scanned[i], axes[i], backward[i] != 0 ? steps - 1 - round : round));
    }
    rounds.record(node.run("body", inputs));
    return true;
  });
  return rounds.results(for_each(node, "scan_output_axes", rounds.lists()),
                        for_each(node, "scan_output_directions", rounds.lists()));
}

}  // namespace

std::vector<OnnxEntry> onnx_control() {
  return {
      {"If", read_if, "a constant condition folds; else both branches run"},
      {"Loop", read_loop, "a count of rounds that is known at build time"},
      {"Scan", read_scan, "from opset 9 on"},
  };
}

}  // namespace kilonet::compiler
