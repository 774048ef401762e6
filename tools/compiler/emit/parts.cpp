#include "emit/parts.hpp"

#include <fmt/format.h>

#include <utility>

#include "emit/offers.hpp"
#include "emit/step_types.hpp"
#include "kernels/cpp_text.hpp"
#include "schedule/manifest.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Items = std::vector<std::string>;

std::string initialiser_of(const Constants& constants, std::size_t indent) {
  const std::string margin(indent, ' ');
  std::string text;
  for (const Field& field : constants.fields) {
    if (const auto* array = std::get_if<Items>(&field.value.text)) {
      text +=
          fmt::format("{0}{{  // {1}{2}\n{0}}},\n", margin, field.name, flowed(*array, indent + 2));
    } else {
      text += fmt::format("{}{},  // {}\n", margin, std::get<std::string>(field.value.text),
                          field.name);
    }
  }
  return text;
}

Items texts_of(const std::vector<Literal>& literals) {
  Items texts;
  for (const Literal& value : literals) texts.push_back(std::get<std::string>(value.text));
  return texts;
}

}  // namespace

bool has_loaded_scales(const Port& port) {
  return port.conversions || (!port.tensor.scaling.scales.empty() && !port.tensor.is_q());
}

std::string in_section(const std::string& section, const std::string& model,
                       const std::string& content) {
  if (section.empty()) return "";
  return fmt::format("KILONET_SECTION({}, \"{}_{:016x}\")\n", literal(section), model,
                     hash_of(content));
}

Parts::Parts(const Program& program, HeaderOptions header)
    : options_(std::move(header)), updatable_(program.options.updatable) {
  for (const Step* step : members_of(program)) declare(*step);
  steps = add(program.steps);
  starts = add(program.starts);
  for (std::size_t i = 0; i < program.stored.size(); ++i) add(program.stored[i], i);
  inputs = add(program.inputs, "Input");
  outputs = add(program.outputs, "Output");
  if (program.options.updatable) add_port_scales(program);
}

std::string Parts::add(const std::vector<Step>& list) {
  std::string text;
  for (const Step& step : list) {
    text += fmt::format("{}\n    {}", text.empty() ? "" : ",", step_type(step));
    if (!step.call.empty()) {
      types += " train::" + step.call;
      continue;
    }
    for (const Step* single : step.layers()) declare(*single);
    if (!step.bands.empty()) layers += bands_table(step);
  }
  return text;
}

void Parts::declare(const Step& step) {
  if (!step.call.empty() || !declared_.insert(step.identifier).second) return;
  layouts.insert(step.layer.layouts.begin(), step.layer.layouts.end());
  for (const SourceLayer& source : step.sources) layers += fmt::format("// {}\n", describe(source));
  layers += fmt::format("using {} = {};\n\n", step.identifier, layer_type(step.layer));
  types += " " + layer_type(step.layer);
  if (step.layer.offer) return declare_offer(step);
  if (step.layer.constants.fields.empty()) return;

  members += fmt::format("  {}::Constants {};\n", step.identifier, member_name(step));
  values += fmt::format("  {{  // {}\n{}  }},\n", member_name(step),
                        initialiser_of(step.layer.constants, 4));
}

void Parts::declare_offer(const Step& step) {
  const std::string name = member_name(step);
  const SectionOf section_of = [&](const std::string& definition) {
    return in_section(
        options_.offload_section.empty() ? options_.weights_section : options_.offload_section,
        options_.name, name + definition);
  };
  std::string own;
  if (!step.layer.constants.fields.empty()) {
    own = fmt::format("inline constexpr {}::Constants kOwn = {{\n{}}};\n", step.identifier,
                      initialiser_of(step.layer.constants, 2));
    own = section_of(own) + own;
  }
  layers += fmt::format("namespace {0} {{\n{1}{2}}}  // namespace {0}\n\n", name, own,
                        open_layer(step, section_of));
}

/// As bytes, which keeps any float as it is.
void Parts::add(const Tensor& tensor, std::size_t index) {
  const Items bytes = hexadecimal(tensor.data.value());
  members += fmt::format("  alignas({}) Byte tensor_{}[{}];  // {}\n", kStoredAlignment, index,
                         bytes.size(), literal(tensor.name));
  values += fmt::format("  {{  // tensor_{}{}\n  }},\n", index, flowed(bytes, 4));
}

void Parts::add_port_scales(const Program& program) {
  members += fmt::format("  ::kilonet::Quantisation port_scales[{}];\n",
                         program.inputs.size() + program.outputs.size());
  values +=
      fmt::format("  {},  // port_scales\n", std::get<std::string>(port_scales(program).text));
  const std::vector<Literal> conversions = conversions_of(program);
  if (conversions.empty()) return;
  members += fmt::format("  ::kilonet::Conversion conversions[{}];\n", conversions.size());
  values += fmt::format("  {{  // conversions{}\n  }},\n", flowed(texts_of(conversions), 4));
}

std::string Parts::add(const std::vector<Port>& list, const std::string& kind) {
  Items declared;
  for (const Port& port : list) {
    const Tensor& tensor = port.tensor;
    std::string type = port_type(port);
    std::string scales = fmt::format(
        "  static constexpr float kScale = {};\n  static constexpr int kZeroPoint = {};\n",
        to_cpp(tensor.scale()), tensor.zero_point());
    const Items conversions = texts_of(conversions_of(std::vector{port}));
    if (port.conversions) {
      type =
          fmt::format("OwnScales<{}, {}, {}>", type, port.conversions->stride, conversions.size());
      scales = fmt::format("  static constexpr ::kilonet::Conversion kConversions[] = {{{}}};\n",
                           flowed(conversions, 6));
    }
    if (updatable_ && has_loaded_scales(port)) {
      type = fmt::format("LoadedScales<{}{}>", type,
                         port.conversions ? fmt::format(", {}", conversion_count_) : "");
      scales.clear();
    }
    conversion_count_ += conversions.size();
    declared.push_back(kind + std::to_string(declared.size()));
    ports += fmt::format("struct {} : {} {{\n  static constexpr const char* kName = {};\n{}}};\n\n",
                         declared.back(), type, literal(tensor.name), scales);
    types += " " + type;
  }
  return fmt::to_string(fmt::join(declared, ", "));
}

}  // namespace kilonet::compiler
