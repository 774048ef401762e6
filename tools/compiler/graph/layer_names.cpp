#include "graph/layer_names.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

[[noreturn]] void refuse_unknown(const std::string& name) {
  refuse("no layer is named {}; give a name or an index that `kilonet inspect` shows",
         literal(name));
}

std::set<int> layers_between(const Graph& graph, const std::string& first,
                             const std::string& last) {
  std::set<int> all;
  for (const Node& node : graph.nodes) {
    for (const SourceLayer& source : sources_of(node)) all.insert(source.index);
  }
  // An index may be that of a layer which left no work.
  const auto candidates = [&](const std::string& end) -> std::set<int> {
    const bool is_index = end.size() < 9 && std::regex_match(end, std::regex(R"(\d+)"));
    if (is_index && !all.empty() && std::stoi(end) <= *all.rbegin()) return {std::stoi(end)};
    std::set<int> found = end.empty() ? all : layers_named(graph, end);
    if (found.empty()) refuse_unknown(end);
    return found;
  };
  const int low = *candidates(first).begin();
  const int high = *candidates(last).rbegin();
  if (low > high) refuse("layer {} comes after layer {}; name the earlier one first", low, high);
  return {all.lower_bound(low), all.upper_bound(high)};
}

std::set<int> layers_of_item(const Graph& graph, const std::string& item) {
  std::set<int> layers = layers_named(graph, item);
  std::smatch ends;
  if (layers.empty() && item.size() < 1000 &&
      (std::regex_match(item, ends, std::regex(R"((.*?) *\.\. *(.*))")) ||
       std::regex_match(item, ends, std::regex(R"((\d+) *- *(\d*))"))))
    layers = layers_between(graph, ends[1], ends[2]);
  if (layers.empty()) refuse_unknown(item);
  return layers;
}

}  // namespace

std::vector<SourceLayer> sources_of(const Node& node) {
  std::vector<SourceLayer> sources = {node.source};
  sources.insert(sources.end(), node.absorbed.begin(), node.absorbed.end());
  return sources;
}

std::set<int> layers_named(const Graph& graph, const std::string& name) {
  std::set<int> by_name;
  std::set<int> by_index;
  for (const Node& node : graph.nodes) {
    for (const SourceLayer& source : sources_of(node)) {
      if (source.name == name || source.short_name() == name) by_name.insert(source.index);
      if (std::to_string(source.index) == name) by_index.insert(source.index);
    }
  }
  return by_name.empty() ? by_index : by_name;
}

std::vector<std::set<int>> layers_listed(const Graph& graph, const std::string& list) {
  if (list.empty()) refuse_unknown(list);
  if (const std::set<int> one = layers_named(graph, list); !one.empty()) return {one};
  std::vector<std::set<int>> items;
  std::istringstream text(list);
  for (std::string item; std::getline(text >> std::ws, item, ',');)
    items.push_back(layers_of_item(graph, item.substr(0, item.find_last_not_of(' ') + 1)));
  return items;
}

}  // namespace kilonet::compiler
