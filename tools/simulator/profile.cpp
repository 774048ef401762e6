#include "profile.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <string_view>

namespace kilonet::simulator {
namespace {

std::string demangle(const std::string& symbol) {
  if (symbol.rfind("_Z", 0) != 0) return symbol;  // A C function "f" is not the type float.
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

bool is_identifier(char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; }

std::string without(std::string name, std::string_view qualifier) {
  for (auto at = name.find(qualifier); at != std::string::npos; at = name.find(qualifier, at)) {
    if (at > 0 && is_identifier(name[at - 1])) {
      at += qualifier.size();
    } else {
      name.erase(at, qualifier.size());
    }
  }
  return name;
}

/// Where the last function at or before `address` starts; 0 if there is none.
std::uint32_t function_start(const Firmware& firmware, std::uint32_t address) {
  const auto next = firmware.functions.upper_bound(address);
  return next == firmware.functions.begin() ? 0 : std::prev(next)->first;
}

}  // namespace

std::string function_at(const Firmware& firmware, std::uint32_t address) {
  const auto function = firmware.functions.find(function_start(firmware, address));
  if (function == firmware.functions.end()) return "(no symbol)";
  return without(without(demangle(function->second), "kilonet::"), "detail::");
}

std::vector<FunctionCycles> profile(const Firmware& firmware, const CyclesByAddress& cycles) {
  CyclesByAddress totals;
  for (const auto& [address, spent] : cycles) totals[function_start(firmware, address)] += spent;
  std::vector<FunctionCycles> functions;
  for (const auto& [start, spent] : totals)
    functions.push_back({function_at(firmware, start), spent});
  std::stable_sort(functions.begin(), functions.end(),
                   [](const auto& a, const auto& b) { return a.cycles > b.cycles; });
  return functions;
}

}  // namespace kilonet::simulator
