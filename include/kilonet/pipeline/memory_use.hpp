#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/profile/text.hpp"

namespace kilonet {

/// In bytes.
struct MemoryUse {
  std::size_t size;
  std::size_t need;
  std::size_t free;
};

/// A size that is just what is needed.
inline constexpr std::size_t kAsNeeded = ~std::size_t{0};

/// The bytes that are set aside for an executor: for the parameters, which its objects share, and
/// for the activations of each object. It takes only what it needs.
template <std::size_t Parameters = kAsNeeded, std::size_t Activations = kAsNeeded>
struct Room {
  static constexpr std::size_t kParameters = Parameters;
  static constexpr std::size_t kActivations = Activations;
};

namespace detail {

constexpr MemoryUse use_of(std::size_t size, std::size_t need) noexcept {
  return size == kAsNeeded ? MemoryUse{need, need, 0} : MemoryUse{size, need, size - need};
}

// The C++ compiler prints both numbers with the message.

template <std::size_t Given, std::size_t Least>
struct RoomForParameters {
  static_assert(Given >= Least, "kilonet::Room: too little for the parameters; give it Least");
  static constexpr MemoryUse kUse = use_of(Given, Least);
};

template <std::size_t Given, std::size_t Least>
struct RoomForActivations {
  static_assert(Given >= Least, "kilonet::Room: too little for the activations; give it Least");
  static constexpr MemoryUse kUse = use_of(Given, Least);
};

inline void print_use(TextLine& line, MemoryUse use) noexcept {
  line << "size " << static_cast<std::uint32_t>(use.size) << ", need "
       << static_cast<std::uint32_t>(use.need) << ", free " << static_cast<std::uint32_t>(use.free);
}

}  // namespace detail
}  // namespace kilonet
