#include "graph/dump.hpp"

#include <fmt/format.h>

#include "graph/traits.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename T>
std::string list_text(const std::vector<T>& items) {
  constexpr int kMostShown = 8;
  if (items.size() <= kMostShown) return fmt::format("[{}]", fmt::join(items, ", "));
  return fmt::format("[{}, ... of {}]", fmt::join(items.begin(), items.begin() + kMostShown, ", "),
                     items.size());
}

/// Each option with a space in front.
struct OptionsText {
  std::string operator()(const op::Dense& dense) const { return of(dense.activation); }
  std::string operator()(const op::Conv& conv) const {
    return of(conv.window) + of(conv.activation);
  }
  std::string operator()(const op::Depthwise& depthwise) const {
    return of(depthwise.window) + of(depthwise.activation);
  }
  std::string operator()(const op::Pool& pool) const {
    return (pool.average ? " average" : " max") + of(pool.window) + of(pool.activation);
  }
  std::string operator()(const op::Reduce& reduce) const {
    return " axes=" + list_text(reduce.axes);
  }
  std::string operator()(const op::Binary& binary) const { return of(binary.activation); }
  std::string operator()(const op::Unary& unary) const {
    return (unary.a == 0 && unary.b == 0 ? "" : fmt::format(" a={} b={}", unary.a, unary.b)) +
           (unary.table.empty() ? "" : " table=" + list_text(unary.table));
  }
  std::string operator()(const op::Softmax& softmax) const {
    return fmt::format(" beta={}", softmax.beta);
  }
  std::string operator()(const op::LayerNorm& norm) const {
    return fmt::format(" epsilon={}", norm.epsilon);
  }
  std::string operator()(const op::Resize& resize) const {
    return fmt::format(" rows={} columns={}", list_text(resize.rows), list_text(resize.columns));
  }
  std::string operator()(const op::Detect& detect) const {
    return fmt::format(
        " classes={} most={} most_per_class={} least_score={} most_overlap={} divisors={}",
        detect.classes, detect.most, detect.most_per_class, detect.least_score, detect.most_overlap,
        list_text(detect.divisors));
  }
  std::string operator()(const op::ArgMax& arg_max) const { return arg_max.least ? " least" : ""; }
  std::string operator()(const op::Take& take) const { return fmt::format(" axis={}", take.axis); }
  std::string operator()(const op::Put& put) const { return fmt::format(" axis={}", put.axis); }
  std::string operator()(const op::Recurrent& layer) const {
    std::string text = of("activation", layer.activation);
    if (layer.gates() > 1) text += of("gate", layer.gate);
    if (layer.cell == op::Recurrent::Cell::kLstm) {
      text += of("recall", layer.recall) + fmt::format(" memory_limit={}", layer.memory_limit);
      if (layer.memory_scale != 0) text += fmt::format(" memory_scale={}", layer.memory_scale);
    }
    return text + (layer.backward ? " backward" : "") + (layer.sequence ? "" : " last_step");
  }
  std::string operator()(const op::Pad& pad) const {
    return fmt::format(" before={} after={} value={}", list_text(pad.before), list_text(pad.after),
                       pad.value);
  }
  std::string operator()(const op::Custom& custom) const {
    return fmt::format(" name={} option_bytes={}", literal(custom.name), custom.options.size());
  }
  std::string operator()(const op::Transpose& transpose) const {
    return " order=" + list_text(transpose.order);
  }
  std::string operator()(const op::Slice& slice) const {
    std::vector<int> starts;
    std::vector<int> steps;
    for (const Span& span : slice.spans) {
      starts.push_back(span.start);
      steps.push_back(span.step);
    }
    return fmt::format(" starts={} steps={}", list_text(starts), list_text(steps));
  }
  std::string operator()(const op::Gather& gather) const {
    return fmt::format(" axis={} indices={}", gather.axis, list_text(gather.indices));
  }
  std::string operator()(const op::Concat& concat) const {
    return fmt::format(" axis={}", concat.axis);
  }
  std::string operator()(const op::RingRead& read) const {
    return fmt::format(" stride={} steps={}", read.stride, read.steps);
  }
  /// The output shows its shape.
  std::string operator()(const op::Reshape& /*reshape*/) const { return ""; }

  template <typename Op>
  std::string operator()(const Op& /*operation*/) const {
    static_assert(std::is_empty_v<Op>, "add an overload that prints this operation's options");
    return "";
  }

 private:
  static std::string of(Activation bounds) {
    return bounds.is_none() ? "" : fmt::format(" activation=[{}, {}]", bounds.low, bounds.high);
  }

  /// Rows, then columns.
  static std::string of(const SlidingWindow& window) {
    const detail::Slide& y = window.rows.slide;
    const detail::Slide& x = window.columns.slide;
    std::string text = fmt::format(" size={}x{} stride={}x{}", y.size, x.size, y.stride, x.stride);
    if (y.dilation != 1 || x.dilation != 1)
      text += fmt::format(" dilation={}x{}", y.dilation, x.dilation);
    if (window.is_padded()) {
      text += fmt::format(" before=[{}, {}] after=[{}, {}]", y.padding, x.padding,
                          window.rows.padding_after, window.columns.padding_after);
    }
    return text;
  }

  std::string of(std::string_view role, const op::Unary& unary) const {
    return fmt::format(" {}={}{}", role, name_of(unary), (*this)(unary));
  }
};

std::string format_text(const Tensor& tensor) {
  const Floats& scales = tensor.scaling.scales;
  std::string text(name_of(tensor.type));
  if (scales.size() > 1) {
    text += fmt::format(" per-channel {}", tensor.is_q() ? "Q" : "scales");
  } else if (!scales.empty()) {
    text += tensor.is_q() ? fmt::format(" Q{}", tensor.fraction_bits())
                          : fmt::format(" scale={}", tensor.scale());
  }
  return tensor.zero_point() == 0 ? text : fmt::format("{} zero={}", text, tensor.zero_point());
}

std::string tensors_text(const Graph& graph, const std::vector<TensorId>& ids) {
  std::vector<std::string> texts;
  for (const TensorId id : ids) {
    const Tensor& tensor = graph.tensors[id];
    texts.push_back(fmt::format("%{} {}{} [{}]", id, tensor.data ? "const " : "",
                                format_text(tensor), fmt::join(tensor.shape, "x")));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string node_text(const Graph& graph, const Node& node) {
  std::string text =
      fmt::format("{} = {}({}){}", tensors_text(graph, node.outputs), name_of(node.operation),
                  tensors_text(graph, node.inputs), std::visit(OptionsText(), node.operation));
  if (const Cadence cadence = graph.tensors[node.output()].cadence; cadence.skips_runs())
    text += fmt::format(" first_run={} period={}", cadence.first, cadence.period);
  text += "  # " + describe(node.source);
  if (node.source.round) text += fmt::format(" round {}", *node.source.round);
  for (const SourceLayer& layer : node.absorbed) text += ", " + describe(layer);
  return text + "\n";
}

}  // namespace

std::string dump_after(std::string_view pass, const Graph& graph) {
  const std::size_t count = graph.nodes.size();
  std::string text = fmt::format("== after {}: {} node{}\n", pass, count, count == 1 ? "" : "s");
  const auto add_ports = [&](std::string_view role, const std::vector<TensorId>& ids) {
    for (const TensorId id : ids) {
      text += fmt::format("{} {} {}\n", role, tensors_text(graph, {id}),
                          literal(graph.tensors[id].name));
    }
  };
  add_ports("input", graph.inputs);
  for (const State& state : graph.states) {
    text += fmt::format("state {} initial=%{} next=%{}\n", tensors_text(graph, {state.before}),
                        state.initial, state.after);
  }
  for (const Node& node : graph.nodes) text += node_text(graph, node);
  add_ports("output", graph.outputs);
  return text;
}

}  // namespace kilonet::compiler
