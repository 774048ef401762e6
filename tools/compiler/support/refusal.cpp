#include "support/refusal.hpp"

#include <fmt/format.h>

namespace kilonet::compiler {

void LayerRefusals::throw_if_any() const {
  if (messages_.empty()) return;
  if (messages_.size() == 1) throw Refusal(messages_.front());
  refuse("{} layers cannot be compiled:\n  {}", messages_.size(), fmt::join(messages_, "\n  "));
}

void LayerRefusals::add(const std::string& layer, const Refusal& refusal) {
  constexpr std::size_t kLongestList = 200;
  if (refusal.is_final()) refuse_all("{}: {}", layer, refusal.what());
  if (messages_.size() == kLongestList) {
    refuse_all("over {} layers cannot be compiled; the first are:\n  {}", kLongestList,
               fmt::join(messages_, "\n  "));
  }
  messages_.push_back(layer + ": " + refusal.what());
}

}  // namespace kilonet::compiler
