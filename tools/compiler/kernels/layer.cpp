#include "kernels/layer.hpp"

#include <fmt/format.h>

#include "kernels/cpp_text.hpp"

namespace kilonet::compiler {

Literal Constants::nested() const {
  std::vector<std::string> items;
  for (const Field& field : fields) {
    if (const auto* array = std::get_if<std::vector<std::string>>(&field.value.text)) {
      items.push_back("{" + array->front());
      items.insert(items.end(), array->begin() + 1, array->end());
      items.back() += "}";
    } else {
      items.push_back(std::get<std::string>(field.value.text));
    }
  }
  return {items, image.bytes(), image.alignment()};
}

std::string Constants::description() const {
  std::vector<std::string> items;
  items.reserve(fields.size());
  for (const Field& field : fields)
    items.push_back(fmt::format("{} {}", field.name, field.value.bytes.size()));
  return fmt::to_string(fmt::join(items, ", "));
}

Layer with_table(Layer layer, const Layer& lookup) {
  const std::string& bytes = lookup.constants.fields.front().value.bytes;
  std::vector<std::int32_t> table;
  for (const char byte : bytes) table.push_back(static_cast<unsigned char>(byte));
  layer.constants =
      Constants()
          .add(fmt::format("layer ({})", layer.constants.description()), layer.constants.nested())
          .add("table", constant(table, ElementType::kUint8));
  layer.wrappers.emplace_back("WithTable<");
  layer.reads_rows_by_address = false;
  layer.cost.per_pixel += lookup.cost.whole() / layer.cost.pixels;
  if (layer.banding.way != Banding::Way::kWindow) layer.banding = {};
  return layer;
}

Layer from_ring(Layer layer, const Operands& ring_read) {
  layer.wrappers.push_back(fmt::format("FromRing<{}, {}, ",
                                       tensor_type(ring_read.input(), ring_read.input().shape),
                                       std::get<op::RingRead>(ring_read.node.operation).stride));
  layer.argument_bytes = kRowArgumentBytes;
  layer.inputs = ring_read.node.inputs;
  layer.leads.clear();
  layer.banding = {};
  return layer;
}

std::string wrapped(const Layer& layer, const std::string& arguments) {
  std::string type = fmt::format("{}<{}>", layer.name, arguments);
  for (const std::string& wrapper : layer.wrappers) type = fmt::format("{}{}>", wrapper, type);
  return type;
}

std::string one_line_type(const Layer& layer) {
  return wrapped(layer, fmt::to_string(fmt::join(layer.arguments, ", ")));
}

}  // namespace kilonet::compiler
