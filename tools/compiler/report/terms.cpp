#include "report/terms.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace kilonet::compiler {

/// A name in a model file need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string numbers_of(const Tensor& tensor) {
  return std::string(name_of(tensor.type)) +
         (tensor.is_q() ? fmt::format(" Q{}", tensor.fraction_bits()) : "");
}

std::string format_of(const Tensor& tensor) {
  return fmt::format("{} {}", numbers_of(tensor), to_string(tensor.shape));
}

/// Converters join the names of fused layers, which can run to hundreds of characters.
std::string short_name(const Step& step) {
  constexpr std::size_t kLongest = 40;
  const std::string first = step.source.short_name();
  return literal(first.size() <= kLongest ? first
                                          : "..." + first.substr(first.size() - kLongest + 3));
}

std::string indices_of(const Step& step) {
  std::vector<int> indices;
  for (const SourceLayer& source : step.sources) indices.push_back(source.index);
  return fmt::to_string(fmt::join(indices, "+"));
}

std::string layout_of(const Step& step) {
  if (step.rounds > 0) return fmt::format("{} rounds", step.rounds);
  return step.layer.layouts.empty() ? "" : step.layer.layouts.back();
}

std::string scaling_of(const Port& port) {
  const Tensor& tensor = port.tensor;
  if (port.conversions) return "scales of its own";
  return tensor.is_float()
             ? ""
             : fmt::format("scale {}, zero point {}", tensor.scale(), tensor.zero_point());
}

Json json_of(const Port& port) {
  Json json = json_of(port.tensor);
  if (!port.conversions) return json;
  for (const char* key : {"scale", "zero_point", "fraction_bits"}) json.erase(key);
  json["conversion_stride"] = port.conversions->stride;
  for (const auto [scale, offset] : port.conversions->entries)
    json["conversions"].push_back({{"scale", scale}, {"offset", offset}});
  return json;
}

Json json_of(const Tensor& tensor) {
  Json json = {{"name", tensor.name}, {"type", name_of(tensor.type)}, {"shape", tensor.shape}};
  if (tensor.type != ElementType::kFloat32) {
    json["scale"] = tensor.scale();
    json["zero_point"] = tensor.zero_point();
  }
  if (tensor.is_q()) json["fraction_bits"] = tensor.fraction_bits();
  return json;
}

Json json_of(const Step& step) {
  Json sources = Json::array();
  for (const SourceLayer& source : step.sources) {
    sources.push_back({{"index", source.index}, {"operator", source.kind}, {"name", source.name}});
  }
  return {{"sources", sources},
          {"layer", step.layer.name},
          {"layout", layout_of(step).empty() ? Json() : Json(layout_of(step))},
          {"output", json_of(step.output)},
          {"macs", step.layer.macs},
          {"weight_bytes", step.weight_bytes()},
          {"workspace_bytes", step.layer.workspace_bytes}};
}

}  // namespace kilonet::compiler
