#include "emit/step_types.hpp"

#include <fmt/format.h>

#include <cctype>

#include "kernels/cpp_text.hpp"

namespace kilonet::compiler {
namespace {

std::string with_places(std::string type, const Step& step) {
  for (const Place& place : step.places) type += ", " + place_type(place);
  return type + ">";
}

std::string single_type(const char* kind, const Step& step) {
  const std::string name = member_name(step);
  std::string constants = step.layer.offer ? "&" + name + "::kOwn" : "&Constants::" + name;
  if (step.layer.constants.fields.empty()) constants = "nullptr";
  std::string type =
      step.layer.offer ? fmt::format("Offered<{}::kOpen, ", name) : fmt::format("{}<", kind);
  return with_places(type + step.identifier + ", " + constants, step);
}

std::string fused_type(const Step& step) {
  constexpr const char* kKinds[] = {"Step", "WindowStage", "RowStage", "SumStage"};
  std::string type = step.rounds > 0 ? fmt::format("::kilonet::Repeat<{}", step.rounds)
                                     : "Fused<k" + step.identifier;
  for (const Step& stage : step.stages)
    type += ",\n        " + single_type(kKinds[static_cast<int>(stage.layer.banding.way)], stage);
  return type + ">";
}

std::string cadence_type(Cadence cadence) {
  return fmt::format("Runs<{}{}>", cadence.first + 1,
                     cadence.period == 1 ? "" : fmt::format(", {}", cadence.period));
}

}  // namespace

std::string flowed(const std::vector<std::string>& items, std::size_t indent) {
  std::string text;
  std::size_t column = 100;
  for (const std::string& item : items) {
    if (!text.empty()) text += ',';
    if (column + item.size() + 3 > 100) {
      text += '\n' + std::string(indent - 1, ' ');
      column = indent - 2;
    }
    text += ' ' + item;
    column += item.size() + 2;
  }
  return text;
}

std::vector<std::string> hexadecimal(const std::string& bytes) {
  std::vector<std::string> items;
  for (const char byte : bytes)
    items.push_back(fmt::format("{:#04x}", static_cast<unsigned char>(byte)));
  return items;
}

std::string member_name(const Step& step) {
  std::string name;
  for (const char c : step.identifier) name += static_cast<char>(std::tolower(c));
  return name;
}

std::string place_type(const Place& place) {
  if (place.writer) {
    return fmt::format("Lines<{}, {}{}>", *place.writer, place.offset,
                       place.parked == place.offset ? "" : fmt::format(", {}", place.parked));
  }
  constexpr detail::ByArea<const char*> kNames = {"At", "InState", "InPorts"};
  const std::string type = place.area == Area::kConstants
                               ? fmt::format("Stored<&Constants::tensor_{}>", place.offset)
                               : fmt::format("{}<{}>", kNames[place.area], place.offset);
  return place.for_each_row ? "ForEachRow<" + type + ">" : type;
}

std::string layer_type(const Layer& layer) { return wrapped(layer, flowed(layer.arguments, 4)); }

std::string step_type(const Step& step) {
  if (!step.call.empty()) return with_places("train::Call<&train::" + step.call, step);
  const std::string type = step.stages.empty() ? single_type("Step", step) : fused_type(step);
  const Cadence cadence = step.output.cadence;
  return cadence.skips_runs() ? fmt::format("During<{}, {}>", cadence_type(cadence), type) : type;
}

std::string port_type(const Port& port) {
  const Cadence cadence = port.tensor.cadence;
  return fmt::format("Port<{}, {}{}>", tensor_type(port.tensor, port.tensor.shape),
                     place_type(port.place),
                     cadence.skips_runs() ? ", " + cadence_type(cadence) : "");
}

std::string bands_table(const Step& step) {
  std::string text = fmt::format(
      "// For each round and stage: the first row that is kept, and the end of those computed.\n"
      "inline constexpr ::kilonet::Band k{}[] = {{",
      step.identifier);
  std::vector<std::string> line;
  for (const Band band : step.bands) {
    line.push_back(fmt::format("{{{}, {}}}", band.first, band.end));
    if (line.size() < step.stages.size()) continue;
    text += flowed(line, 4) + ",";
    line.clear();
  }
  return text + "\n};\n\n";
}

}  // namespace kilonet::compiler
