// The backward passes of the layers without weights. Going forward they are those of inference.
#include <fmt/format.h>

#include <stdexcept>

#include "graph/traits.hpp"
#include "kernels/cpp_text.hpp"
#include "support/refusal.hpp"
#include "train/tape.hpp"

namespace kilonet::compiler {
namespace {

class BackwardPass {
 public:
  BackwardPass(Tape& tape, const Node& node)
      : tape_(tape),
        node_(node),
        operands_{tape.graph(), node},
        dy_(tape.gradient(node.output())) {}

  void operator()(const op::Unary& unary) const {
    const bool at_output = has_slope_at_output(unary);
    tape_.call(
        fmt::format("through<{}, {}, function::At{}>", operands_.output().size(),
                    to_cpp(unary.function), at_output ? "Output" : "Input"),
        {tape_.constant(Floats{unary.a, unary.b}), tape_.values(at_output ? y() : x()), dy_});
    tape_.hand_over(dy_, x());
  }

  void operator()(const op::Softmax& /*softmax*/) const {
    const int classes = operands_.output().shape.back();
    tape_.call(fmt::format("through_softmax<{}, {}>", operands_.output().size() / classes, classes),
               {tape_.values(y()), dy_});
    tape_.hand_over(dy_, x());
  }

  void operator()(const op::LayerNorm& norm) const {
    const int count = operands_.output().shape.back();
    tape_.call(fmt::format("through_normalise<{}, {}>", operands_.output().size() / count, count),
               {tape_.constant(Floats{norm.epsilon}), tape_.values(x()), dy_});
    tape_.hand_over(dy_, x());
  }

  void operator()(const op::Pool& pool) const {
    pass_bounds(tape_, node_);
    const Shape in = PictureShape::of(operands_.input().shape).dims();
    const Shape out = PictureShape::of(operands_.output().shape).dims();
    const std::string kernel = fmt::format("Pool<{}, {}, {}>::", tensor_type(Tensor(), in),
                                           tensor_type(Tensor(), out), to_cpp(pool.window));
    for (int i = 0; i < operands_.input().shape[0]; ++i) {
      const Slot dy = dy_ + i * size_of(out);
      const Slot dx = tape_.gradient(x()) + i * size_of(in);
      if (pool.average) {
        tape_.call(kernel + "from_average", {dy, dx});
      } else {
        tape_.call(kernel + "from_maximum", {tape_.values(x()) + i * size_of(in),
                                             tape_.values(y()) + i * size_of(out), dy, dx});
      }
    }
  }

  void operator()(const op::Reduce& reduce) const {
    const Shape& extent = operands_.input().shape;
    const auto like_y = [&](Slot slot) { return over(extent, slot, y()); };
    const int count = operands_.output().size();
    if (reduce.kind == op::Reduce::Kind::kSum)
      return tape_.flow_back("Same", extent, x(), {like_y(dy_)});
    if (reduce.kind == op::Reduce::Kind::kMean) {
      const float share = static_cast<float>(count) / static_cast<float>(size_of(extent));
      return tape_.flow_back("Times", extent, x(), {like_y(dy_), everywhere(extent, share)});
    }
    const Strided ties = like_y(tape_.allocate(count));
    const Strided in = over(extent, tape_.values(x()), x());
    const Strided out = like_y(tape_.values(y()));
    tape_.clear(ties.first, count);
    tape_.flow("Tie", extent, ties, {in, out});
    tape_.flow_back("ShareOfTie", extent, x(), {like_y(dy_), in, out, ties});
  }

  /// An operand that has no gradient yet comes last, since it may take that of the output.
  void operator()(const op::Binary& binary) const {
    pass_bounds(tape_, node_);
    const bool swaps = !tape_.needs_gradient(x(1)) || tape_.has_gradient(x(1));
    for (const int i : swaps ? Axes{1, 0} : Axes{0, 1}) {
      if (tape_.needs_gradient(x(i))) pass_operand(binary.kind, i, i == (swaps ? 0 : 1));
    }
  }

  void operator()(const op::Transpose& move) const {
    scatter(walk_of(move, operands_.input().shape));
  }
  void operator()(const op::Slice& move) const { scatter(walk_of(move, operands_.input().shape)); }

  void operator()(const op::Gather& gather) const {
    const std::vector<int> in = strides_of(operands_.input().shape);
    const std::vector<int> out = strides_of(operands_.output().shape);
    Shape extent = operands_.output().shape;
    extent[gather.axis] = 1;
    int place = 0;
    for (const int index : gather.indices) {
      tape_.flow("Same", extent, {tape_.gradient(x()) + index * in[gather.axis], in},
                 {{dy_ + place++ * out[gather.axis], out}});
    }
  }

  void operator()(const op::Pad& pad) const { take_part(x(), pad.before); }

  void operator()(const op::Concat& concat) const {
    std::vector<int> corner(operands_.output().rank());
    for (const TensorId id : node_.inputs) {
      if (tape_.needs_gradient(id)) take_part(id, corner);
      corner[concat.axis] += shape_of(id)[concat.axis];
    }
  }

  template <typename Other>
  void operator()(const Other& /*operation*/) const {
    throw std::logic_error("its traits state a gradient, but BackwardPass has none");
  }

 private:
  TensorId x(int index = 0) const { return node_.inputs[index]; }
  TensorId y() const { return node_.output(); }
  const Shape& shape_of(TensorId id) const { return tape_.graph().tensors[id].shape; }

  /// Floats in the shape of a tensor, whose axes of size 1 repeat.
  Strided over(const Shape& extent, Slot first, TensorId like) const {
    return {first, Walk::repeating(shape_of(like), extent).strides};
  }
  Strided everywhere(const Shape& extent, float value) const {
    return {tape_.constant(Floats{value}), std::vector<int>(extent.size())};
  }

  void scatter(const Walk& walk) const {
    tape_.flow("Same", walk.shape, {tape_.gradient(x()) + walk.start, walk.strides},
               {{dy_, strides_of(walk.shape)}});
  }

  /// An input that lies within the output, from `corner` on.
  void take_part(TensorId id, const std::vector<int>& corner) const {
    Strided part = {dy_, strides_of(shape_of(y()))};
    for (std::size_t axis = 0; axis < corner.size(); ++axis)
      part.first = part.first + corner[axis] * part.strides[axis];
    tape_.flow_back("Same", shape_of(id), id, {part});
  }

  /// Of equal operands of a maximum or a minimum, the first takes it all.
  void pass_operand(op::Binary::Kind kind, int index, bool is_last) const {
    using Kind = op::Binary::Kind;
    const Shape& extent = shape_of(y());
    const bool is_first = index == 0;
    const bool is_added = kind == Kind::kAdd || (kind == Kind::kSub && is_first);
    if (is_added && is_last && shape_of(x(index)) == extent) return tape_.hand_over(dy_, x(index));
    const auto values = [&](TensorId id) { return over(extent, tape_.values(id), id); };
    const auto flow = [&](const char* rule, std::vector<Strided> from) {
      from.insert(from.begin(), over(extent, dy_, y()));
      tape_.flow_back(rule, extent, x(index), std::move(from));
    };
    if (is_added) return flow("Same", {});
    if (kind == Kind::kSub) return flow("Times", {everywhere(extent, -1)});
    const Strided own = values(x(index));
    const Strided other = values(x(1 - index));
    const char* const wins = is_first ? "IfNotBelow" : "IfAbove";
    if (kind == Kind::kMul) return flow("Times", {other});
    if (kind == Kind::kDiv)
      return is_first ? flow("Dividend", {other}) : flow("Divisor", {own, values(y())});
    if (kind == Kind::kMaximum) return flow(wins, {own, other});
    if (kind == Kind::kMinimum) return flow(wins, {other, own});
    if (kind == Kind::kMask && is_first) return flow("IfSet", {other});
    if (kind == Kind::kPrelu && is_first) return flow("Leak", {own, other});
    if (kind == Kind::kPrelu) refuse("its slopes depend on a trained layer; make them constant");
  }

  Tape& tape_;
  const Node& node_;
  Operands operands_;
  Slot dy_;
};

/// Where the output starts in the input, if it is a piece of that.
std::optional<int> offset_in_input(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  if (is_one_of<op::Reshape>(operation) || (converts(operation) && operands.input().is_float()))
    return 0;
  const auto* slice = std::get_if<op::Slice>(&operation);
  if (slice == nullptr) return std::nullopt;
  const Walk walk = walk_of(*slice, operands.input().shape);
  return walk.is_one_run() ? std::optional(walk.start) : std::nullopt;
}

}  // namespace

bool has_slope_at_output(const op::Unary& unary) {
  return traits_of(unary).gradient == Traits::kGradientFromOutput;
}

void pass_bounds(Tape& tape, const Node& node) {
  const Activation bounds = *activation_of(node.operation);
  if (bounds.is_none()) return;
  tape.call(fmt::format("Bounded<{}>::backward", tape.graph().tensors[node.output()].size()),
            {tape.constant(bounds), tape.values(node.output()), tape.gradient(node.output())});
}

Backward record_weightless(Tape& tape, const Node& node) {
  if (const std::optional<int> offset = offset_in_input({tape.graph(), node})) {
    tape.alias(node.output(), node.inputs[0], *offset);
    return [] {};
  }
  if (const auto* softmax = std::get_if<op::Softmax>(&node.operation);
      softmax != nullptr && softmax->beta != 1)
    refuse("training takes a softmax whose beta is 1; export the model so");
  tape.infer();
  return [&tape, &node] {
    if (traits_of(node.operation).gradient == Traits::kNoGradient)
      refuse("it has no backward pass; train only the layers after it");
    std::visit(BackwardPass(tape, node), node.operation);
  };
}

}  // namespace kilonet::compiler
