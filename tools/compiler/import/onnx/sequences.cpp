// ONNX's lists of tensors, which exist only while the model is read.
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

Values as_sequence(NodeReader& node, Values items) {
  node.import().spend(items.size() / 8);
  const Value handle = node.builder().declare({node.output_name(), {}, {}, {}, {}});
  node.import().sequences.emplace(handle.id(), std::move(items));
  return {handle};
}

const Values& items_of(NodeReader& node) {
  const auto found = node.import().sequences.find(node.input().id());
  if (found == node.import().sequences.end())
    refuse("its input is no sequence that the model makes; export the model with tensors");
  return found->second;
}

/// Up to `last`. A negative one counts from the back.
int position_of(NodeReader& node, std::size_t input, int last) {
  if (!node.optional_input(input) && last >= 0) return last;
  const int given = to_int(node.whole(input));
  const int position = given < 0 ? given + static_cast<int>(items_of(node).size()) : given;
  if (position < 0 || position > last) refuse("there is no item {}; export the model again", given);
  return position;
}

int length_of(NodeReader& node) { return static_cast<int>(items_of(node).size()); }

Values read_empty(NodeReader& node) {
  node.has("dtype");
  return as_sequence(node, {});
}

Values read_insert(NodeReader& node) {
  Values items = items_of(node);
  items.insert(items.begin() + position_of(node, 2, length_of(node)), node.input(1));
  return as_sequence(node, items);
}

/// One size is that of each part but the last.
Values read_split_to_sequence(NodeReader& node) {
  const Value x = node.input();
  const int axis = node.axis(0);
  const std::optional<Value> given = node.optional_input(1);
  const bool drops_axis = !node.flag("keepdims", true) && !given;
  Shape sizes = given ? to_ints((*given)->integers()) : Shape{1};
  if (!given || (*given)->rank() == 0) {
    if (sizes[0] < 1 || x.dim(axis) < 1) refuse("its parts are empty; export the model again");
    node.import().spend(x.dim(axis) / sizes[0]);
    sizes.resize(detail::divide_up(x.dim(axis), sizes[0]), sizes[0]);
    sizes.back() = kOpen;
  }
  Values parts = split(x, axis, sizes);
  for (Value& part : parts) part = drops_axis ? squeeze(part, {axis}) : part;
  return as_sequence(node, parts);
}

Values read_join(NodeReader& node) {
  return {(node.flag("new_axis") ? stack(items_of(node), node.axis(0))
                                 : concat(items_of(node), node.axis(0)))};
}

}  // namespace

std::vector<OnnxEntry> onnx_sequences() {
  constexpr const char* kWithin = "a sequence is no input or output of the model";
  return {
      {"ConcatFromSequence", read_join, kWithin},
      {"SequenceAt",
       [](NodeReader& n) { return Values{items_of(n).at(position_of(n, 1, length_of(n) - 1))}; },
       kWithin},
      {"SequenceConstruct", [](NodeReader& n) { return as_sequence(n, n.inputs()); }, kWithin},
      {"SequenceEmpty", read_empty, kWithin},
      {"SequenceInsert", read_insert, kWithin},
      {"SequenceLength",
       [](NodeReader& n) { return Values{n.builder().integers({}, {length_of(n)})}; }, kWithin},
      {"SplitToSequence", read_split_to_sequence, kWithin},
  };
}

}  // namespace kilonet::compiler
