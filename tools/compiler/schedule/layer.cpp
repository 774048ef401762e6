#include "schedule/layer.hpp"

#include <fmt/format.h>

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

std::string wrapped(const Layer& layer, const std::string& arguments) {
  std::string type = fmt::format("{}<{}>", layer.name, arguments);
  for (const std::string& wrapper : layer.wrappers) type = fmt::format("{}{}>", wrapper, type);
  return type;
}

}  // namespace kilonet::compiler
