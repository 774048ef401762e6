#include "driver/options/chip_options.hpp"

#include <algorithm>
#include <cctype>
#include <regex>
#include <sstream>

#include "emit/names.hpp"
#include "kilonet/pipeline/mailbox.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

void parse_split(const std::vector<std::string>& choices, SplitOptions& split) {
  split.is_auto = choices == std::vector<std::string>{"auto"};
  split.groups.clear();
  if (choices == std::vector<std::string>{"none"}) return;
  for (std::size_t i = 0; i < choices.size() && !split.is_auto; ++i) {
    const std::size_t equals = choices[i].find('=');
    if (equals == std::string::npos || equals + 1 == choices[i].size())
      refuse(
          "write each group as TARGET=LAYERS, as in cortex-m0plus=0..2, or give auto or none "
          "alone");
    split.groups.push_back(
        {target_named(choices[i].substr(0, equals)), choices[i].substr(equals + 1)});
  }
}

std::vector<CoreClock> parse_cores(const std::string& text) {
  const std::regex form(R"(([\w-]+)(?:@([1-9]\d{0,3})(?: *mhz)?)? *)", std::regex::icase);
  std::vector<CoreClock> cores;
  std::istringstream list(text);
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    std::smatch parts;
    if (item.size() > 100 || !std::regex_match(item, parts, form))
      refuse("write each core as TARGET@MHZ, as in cortex-m4@150,cortex-m0plus@75");
    cores.push_back({target_named(parts[1])});
    if (parts[2].matched) cores.back().mhz = std::stoi(parts[2]);
  }
  if (cores.size() < 2 || cores.size() > detail::kMostStages)
    refuse("give 2 to {} cores, with commas between them", detail::kMostStages);
  return cores;
}

AxisOrder parse_weight_order(const std::string& text) {
  const std::string axes = "ohwi";
  std::string given;
  for (const unsigned char letter : text) given += static_cast<char>(std::tolower(letter));
  if (!std::is_permutation(given.begin(), given.end(), axes.begin(), axes.end()))
    refuse("give the letters o, h, w and i in any order, as in hwio");
  AxisOrder order;
  for (std::size_t i = 0; i < axes.size(); ++i)
    order.axes[i] = static_cast<int>(axes.find(given[i]));
  return order;
}

}  // namespace kilonet::compiler
