// Each executed instruction, decoded once, with the cycles spent on it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "cpu.hpp"
#include "decoder.hpp"

namespace kilonet::simulator {

struct Site {
  std::uint32_t address = 0;
  Instruction instruction;
  std::uint64_t cycles = 0;
};

class CodeMap {
 public:
  CodeMap(const Cpu& cpu, Core core) : cpu_(cpu), decoder_(core), pages_(kPages) {}

  /// The reference stays valid for the life of the map.
  Site& at(std::uint32_t address) {
    std::unique_ptr<Page>& page = pages_[address / kPageBytes];
    if (!page) page = std::make_unique<Page>();
    Site*& site = (*page)[address % kPageBytes / 2];
    if (!site) {
      const std::uint32_t code = cpu_.read<std::uint32_t>(address).value_or(0);
      site = &sites_.emplace_back(Site{address, decoder_.decode(code), 0});
    }
    return *site;
  }

  [[nodiscard]] const std::deque<Site>& sites() const { return sites_; }

 private:
  // A two-level table, because every executed instruction looks itself up.
  static constexpr std::uint32_t kPageBytes = 1 << 16;
  static constexpr std::size_t kPages = (std::uint64_t{1} << 32) / kPageBytes;
  using Page = std::array<Site*, kPageBytes / 2>;

  const Cpu& cpu_;
  Decoder decoder_;
  std::deque<Site> sites_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace kilonet::simulator
