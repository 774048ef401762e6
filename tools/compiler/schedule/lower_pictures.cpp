// Resizing and detection.
#include "kilonet/layers/detect.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"

namespace kilonet::compiler {

Layer lower(const op::Resize& resize, const Operands& operands) {
  const Tensor& output = operands.output();
  const auto positions = [&](const Floats& pixels) {
    std::vector<Word> words;
    for (const float at : pixels) {
      words.push_back(output.type == ElementType::kUint8
                          ? detail::bits_of(at)
                          : static_cast<Word>(std::lround(1024 * at)));
    }
    return constant(words);
  };
  Layer layer =
      simple_layer("ResizeBilinear", operands, PictureShape::of(operands.input().shape).dims(),
                   PictureShape::of(output.shape).dims());
  layer.constants.add("rows", positions(resize.rows)).add("columns", positions(resize.columns));
  layer.cost = cost_of_values(1, output.size(), 20);
  return over_batch(layer, operands);
}

Layer lower(const op::Detect& detect, const Operands& operands) {
  Layer layer;
  layer.name = "Detect";
  layer.inputs = operands.node.inputs;
  std::vector<Literal> formats;
  for (const TensorId id : layer.inputs) {
    const Tensor& input = operands.graph.tensors[id];
    layer.arguments.push_back(spell_tensor(input, input.shape));
    formats.push_back(braced({constant(input.scale()), constant(input.zero_point())}));
  }
  layer.arguments.push_back(spell(std::vector{detect.classes, detect.most}));
  std::vector<Literal> divisors;
  for (const float divisor : detect.divisors) divisors.push_back(constant(divisor));
  layer.constants.add("inputs", braced(formats))
      .add("divisors", braced(divisors))
      .add("least_score", constant(detect.least_score))
      .add("most_overlap", constant(detect.most_overlap))
      .add("most_per_class", constant(detect.most_per_class));
  const int boxes = operands.input().shape[0];
  layer.workspace_bytes = detail::detect_workspace_bytes(boxes);
  layer.cost = cost_of_values(boxes, detect.classes + detect.most, 10);
  return layer;
}

}  // namespace kilonet::compiler
