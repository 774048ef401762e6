// The custom operators that TFLite Micro brings along. Their options are a FlexBuffer map.
#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <optional>

#include "import/tflite/reader.hpp"
#include "kilonet/numeric/real.hpp"

namespace kilonet::compiler {
namespace {

class CustomOptions {
 public:
  explicit CustomOptions(const OperatorReader& reader) : bytes_(reader.custom_options()) {
    std::vector<std::uint8_t> seen;
    if (!flexbuffers::VerifyBuffer(bytes_.data(), bytes_.size(), &seen) ||
        !flexbuffers::GetRoot(bytes_).IsMap())
      refuse("its options are missing or damaged; export the model again");
  }

  float real(const char* name, std::optional<float> usual = {}) const {
    const flexbuffers::Reference value = flexbuffers::GetRoot(bytes_).AsMap()[name];
    if (value.IsNull() && usual) return *usual;
    if (!(value.IsNumeric() || value.IsBool()) || !std::isfinite(value.AsFloat()))
      refuse("its option {} is missing or no number; export the model again", name);
    return value.AsFloat();
  }

  float positive(const char* name, std::optional<float> usual = {}) const {
    const float value = real(name, usual);
    if (value <= 0) refuse("its option {} is {}; make it positive", name, value);
    return value;
  }

  int count(const char* name, std::optional<float> usual = {}) const {
    return detail::whole(std::ceil(positive(name, usual)));
  }

 private:
  std::vector<std::uint8_t> bytes_;
};

/// Floats that are dequantised int8 values take four times the room, so it gives those.
Value narrowest(Value x) {
  const Graph& graph = x.builder().graph();
  const auto writer = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(),
                                   [&](const Node& node) { return node.output() == x.id(); });
  if (!x->is_float() || writer == graph.nodes.rend() || !converts(writer->operation)) return x;
  const Value source(x.builder(), writer->inputs[0]);
  return bytes_of(source->type) == 1 ? source : x;
}

Values read_detection(const OperatorReader& reader) {
  const CustomOptions options(reader);
  const bool by_class = options.real("use_regular_nms", 0) != 0;
  if (options.count("max_classes_per_detection") != 1)
    refuse("only 1 is supported for max_classes_per_detection; export the model with that");
  const op::Detect detect = {options.count("num_classes"),
                             options.count("max_detections"),
                             by_class ? options.count("detections_per_class", 100) : 0,
                             options.real("nms_score_threshold"),
                             options.positive("nms_iou_threshold"),
                             {options.positive("y_scale"), options.positive("x_scale"),
                              options.positive("h_scale"), options.positive("w_scale")}};
  Values inputs;
  for (const std::size_t i : {0, 1, 2}) {
    const Value input = narrowest(reader.input(i));
    require_type(input.tensor(), {ElementType::kFloat32, ElementType::kInt8, ElementType::kUint8});
    inputs.push_back(i < 2 ? squeeze(input, {0}) : input);
  }
  const int most = detect.most;
  const Value all = reader.builder().apply_as(Tensor(), detect, inputs);
  const Values parts = split(all, 0, {4 * most, most, most, 1});
  return {reshape(parts[0], {1, most, 4}), unsqueeze(parts[1], {0}), unsqueeze(parts[2], {0}),
          parts[3]};
}

/// The output is its own state: the last inputs, along axis 1.
Values read_circular_buffer(const OperatorReader& reader) {
  if (reader.custom_options().empty() || CustomOptions(reader).count("cycles_max") != 1) {
    refuse(
        "only a cycles_max of 1 is supported, since others stop a run halfway; give the whole "
        "window's model to `kilonet compile --stream`");
  }
  Builder& builder = reader.builder();
  const Tensor output = reader.output();
  if (reader.input().dim(1) != 1 || output.rank() != reader.input()->rank() || output.size() == 0)
    refuse("its input is not one step of its output; export the model again");
  const Value before = builder.add_state(builder.declare(output.zeros()));
  const Value after =
      concat({slice(before, 1, {1, {}}), builder.reinterpret(reader.input(), output.scaling)}, 1);
  builder.leave_state(before, after);
  return {after};
}

}  // namespace

Values read_custom(const OperatorReader& reader) {
  const std::string name = reader.custom_name();
  if (name == "TFLite_Detection_PostProcess") return read_detection(reader);
  if (name == "CIRCULAR_BUFFER") return read_circular_buffer(reader);
  refuse(
      "not supported; if the firmware has a kernel for it, give its name to `kilonet compile "
      "--custom`");
}

}  // namespace kilonet::compiler
