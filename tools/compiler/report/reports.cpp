#include "report/reports.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "emit/names.hpp"
#include "import/import.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Json = nlohmann::ordered_json;

/// A name in a model file need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string format_of(const Tensor& tensor) {
  return fmt::format("{} {}", name_of(tensor.type), to_string(tensor.shape));
}

/// Converters join the names of fused layers, which can run to hundreds of characters.
std::string short_name(const Step& step) {
  constexpr std::size_t kLongest = 40;
  const std::string& name = step.source.name;
  const std::string first = name.substr(0, name.find(';'));
  return literal(first.size() <= kLongest ? first
                                          : "..." + first.substr(first.size() - kLongest + 3));
}

/// The indices of the step's layers in the file, as "4+5".
std::string indices_of(const Step& step) {
  std::vector<int> indices;
  for (const SourceLayer& source : step.sources) indices.push_back(source.index);
  return fmt::to_string(fmt::join(indices, "+"));
}

Json json_of(const Tensor& tensor) {
  Json json = {{"name", tensor.name}, {"type", name_of(tensor.type)}, {"shape", tensor.shape}};
  if (tensor.type != ElementType::kFloat32) {
    json["scale"] = tensor.scale();
    json["zero_point"] = tensor.zero_point();
  }
  return json;
}

Json json_of(const Step& step) {
  Json sources = Json::array();
  for (const SourceLayer& source : step.sources) {
    sources.push_back({{"index", source.index}, {"operator", source.kind}, {"name", source.name}});
  }
  return {{"sources", sources},
          {"layer", step.layer.name},
          {"layout", step.layer.kernel.empty() ? Json() : Json(step.layer.kernel)},
          {"output", json_of(step.output)},
          {"macs", step.layer.macs},
          {"weight_bytes", step.weight_bytes()},
          {"workspace_bytes", step.layer.workspace_bytes}};
}

Json json_of(const Program& program) {
  Json json = {{"target", name_of(program.options.target)},
               {"macs", total_macs(program)},
               {"scratch_bytes", program.bytes.scratch},
               {"state_bytes", program.bytes.state},
               {"port_bytes", program.bytes.ports},
               {"weight_bytes", weight_bytes(program)},
               {"inputs", Json::array()},
               {"outputs", Json::array()},
               {"steps", Json::array()}};
  for (const Port& port : program.inputs) json["inputs"].push_back(json_of(port.tensor));
  for (const Port& port : program.outputs) json["outputs"].push_back(json_of(port.tensor));
  for (const Step& step : program.steps) json["steps"].push_back(json_of(step));
  return json;
}

void add_ports(std::vector<Row>& rows, const std::string& kind, const std::vector<Port>& ports) {
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const Tensor& tensor = ports[i].tensor;
    const std::string scaling =
        tensor.type == ElementType::kFloat32
            ? ""
            : fmt::format("scale {}, zero point {}", tensor.scale(), tensor.zero_point());
    rows.push_back(
        {fmt::format("{} {}", kind, i), format_of(tensor), scaling, literal(tensor.name)});
  }
}

std::string describe_ram(const Program& program) {
  std::string text = with_commas(program.bytes.scratch) + " bytes of scratch";
  if (program.bytes.state > 0)
    text += fmt::format(", {} of state", with_commas(program.bytes.state));
  if (program.bytes.ports > 0)
    text += fmt::format(", {} of inputs and outputs", with_commas(program.bytes.ports));
  return text;
}

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::string cycles_per_mac(std::int64_t cycles, std::int64_t macs) {
  return macs == 0 ? "" : fmt::format("{:.2f}", ratio(cycles, macs));
}

}  // namespace

std::string inspect_report(const Program& program, Style style) {
  if (style == Style::kJson) return dump(json_of(program));
  std::vector<Row> ports;
  add_ports(ports, "input", program.inputs);
  add_ports(ports, "output", program.outputs);
  std::vector<Row> rows = {
      {"#", "layer", "layout", "output", "MACs", "weights", "workspace", "name"}};
  for (const Step& step : program.steps) {
    const Layer& layer = step.layer;
    rows.push_back({indices_of(step), layer.name, layer.kernel, format_of(step.output),
                    with_commas(layer.macs), with_commas(step.weight_bytes()),
                    with_commas(layer.workspace_bytes), short_name(step)});
  }
  return fmt::format("{}\n{}\n{} MACs. For {}: {} in RAM, {} bytes of weights.\n",
                     format_table("<<<<", ports), format_table("><<<>>><", rows),
                     with_commas(total_macs(program)), name_of(program.options.target),
                     describe_ram(program), with_commas(weight_bytes(program)));
}

std::string profile_report(const Program& program, const Measurement& measured, Style style) {
  const std::vector<std::int64_t>& cycles = measured.step_cycles;
  const std::int64_t all_steps = std::accumulate(cycles.begin(), cycles.end(), std::int64_t{0});
  const std::int64_t ram = measured.static_ram_bytes + measured.stack_bytes;
  if (style == Style::kJson) {
    Json json = {{"core", name_of(measured.core)},
                 {"modelled_cycles", measured.cycles},
                 {"ram_bytes", ram},
                 {"stack_bytes", measured.stack_bytes},
                 {"flash_bytes", measured.flash_bytes}};
    json.update(json_of(program));
    for (std::size_t i = 0; i < cycles.size(); ++i) {
      json["steps"][i]["modelled_cycles"] = cycles[i];
      json["steps"][i]["share"] = ratio(cycles[i], all_steps);
    }
    return dump(json);
  }
  std::vector<Row> rows = {{"#", "layer", "output", "modelled cycles", "per MAC", "share", "name"}};
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    const Step& step = program.steps.at(i);
    rows.push_back({indices_of(step), step.layer.name, format_of(step.output),
                    with_commas(cycles[i]), cycles_per_mac(cycles[i], step.layer.macs),
                    fmt::format("{:.1f}%", 100 * ratio(cycles[i], all_steps)), short_name(step)});
  }
  rows.push_back({"", "run()", "", with_commas(measured.cycles),
                  cycles_per_mac(measured.cycles, total_macs(program))});
  return fmt::format(
      "{}\nFirmware for {}: {} bytes of RAM ({} of them stack), {} bytes of flash.\n",
      format_table("><<>>><", rows), name_of(measured.core), with_commas(ram),
      with_commas(measured.stack_bytes), with_commas(measured.flash_bytes));
}

std::string operators_report(Style style) {
  Json json;
  std::vector<Row> rows = {{"format", "operator", "scope"}};
  for (const SupportedOperator& entry : supported_operators()) {
    json[entry.format].push_back({{"name", entry.name}, {"scope", entry.scope}});
    rows.push_back({entry.format, entry.name, entry.scope});
  }
  return style == Style::kJson ? dump(json) : format_table("<<<", rows);
}

}  // namespace kilonet::compiler
