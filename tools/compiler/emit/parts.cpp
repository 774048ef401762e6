#include "emit/parts.hpp"

#include <fmt/format.h>

#include <utility>

#include "emit/offers.hpp"
#include "emit/step_types.hpp"
#include "schedule/spelling.hpp"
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

}  // namespace

std::string in_section(const std::string& section, const std::string& model,
                       const std::string& content) {
  if (section.empty()) return "";
  return fmt::format("KILONET_SECTION({}, \"{}_{:016x}\")\n", literal(section), model,
                     hash_of(content));
}

Parts::Parts(const Program& program, HeaderOptions header) : options_(std::move(header)) {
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
    for (const Step* single : step.layers()) {
      structure += layer_type(single->layer);
      if (!single->repeats) declare(*single);
    }
    structure += step_type(step);
    if (!step.bands.empty()) layers += bands_table(step);
  }
  return text;
}

void Parts::declare(const Step& step) {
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
  structure += "updatable";
}

std::string Parts::add(const std::vector<Port>& list, const std::string& kind) {
  Items declared;
  for (const Port& port : list) {
    const Tensor& tensor = port.tensor;
    declared.push_back(kind + std::to_string(declared.size()));
    ports += fmt::format(
        "struct {} : {} {{\n"
        "  static constexpr const char* kName = {};\n"
        "  static constexpr float kScale = {};\n"
        "  static constexpr int kZeroPoint = {};\n"
        "}};\n\n",
        declared.back(), port_type(port), literal(tensor.name), spell(tensor.scale()),
        tensor.zero_point());
    structure += kind + port_type(port);
    types += " " + port_type(port);
  }
  return fmt::to_string(fmt::join(declared, ", "));
}

}  // namespace kilonet::compiler
