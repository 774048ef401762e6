// The policies that say whose memory a model computes in. By default it is the model's own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/model/place.hpp"
#include "kilonet/model/policies.hpp"
#include "kilonet/model/status.hpp"
#include "kilonet/numeric/formats.hpp"

namespace kilonet {
namespace detail {

/// A base that holds one area, and takes no room if that is empty.
template <Area Which, std::size_t Bytes>
class Storage {
 protected:
  KILONET_DETAIL_INLINE Byte* bytes() const noexcept { return const_cast<Byte*>(bytes_); }

 private:
  alignas(kScratchAlignment) Byte bytes_[Bytes] = {};
};

template <Area Which>
class Storage<Which, 0> {
 protected:
  KILONET_DETAIL_INLINE static Byte* bytes() noexcept { return nullptr; }
};

template <typename... Models>
constexpr std::size_t most_scratch() noexcept {
  std::size_t most = 1;
  ((most = Models::kScratchBytes > most ? Models::kScratchBytes : most), ...);
  return most;
}

}  // namespace detail

template <std::size_t Bytes>
struct ScratchArea {
  alignas(kScratchAlignment) Byte bytes[Bytes];
};

/// Room for any one of these models.
template <typename... Models>
using ScratchFor = ScratchArea<detail::most_scratch<Models...>()>;

/// The model computes in `Area`, a static ScratchArea that other models may use in turn.
template <auto& Area>
struct SharedScratch {
  static constexpr detail::Role kRole = detail::Role::kScratch;
};

/// The model computes in the memory that its use_scratch() was given.
struct BorrowedScratch {
  static constexpr detail::Role kRole = detail::Role::kScratch;
};

namespace detail {

template <std::size_t Bytes, typename Policy>
class Scratch : public Storage<Area::kScratch, Bytes> {
 protected:
  static constexpr bool has_scratch() noexcept { return true; }
};

template <std::size_t Bytes, auto& Shared>
class Scratch<Bytes, SharedScratch<Shared>> {
  using Type = std::remove_reference_t<decltype(Shared)>;
  static_assert(sizeof(Type) >= Bytes && alignof(Type) >= kScratchAlignment,
                "kilonet::SharedScratch: the area is too small or not aligned; declare it as "
                "ScratchFor<each Model<> that shares it>");

 protected:
  static constexpr bool has_scratch() noexcept { return true; }
  KILONET_DETAIL_INLINE static Byte* bytes() noexcept {
    return static_cast<Byte*>(static_cast<void*>(&Shared));
  }
};

template <std::size_t Bytes>
class Scratch<Bytes, BorrowedScratch> {
 public:
  /// Takes kScratchBytes of `memory`, aligned to 8. If it refuses, the model has no scratch.
  BufferStatus use_scratch(void* memory, std::size_t size) noexcept {
    scratch_ = nullptr;
    if (Bytes == 0) return {};
    if (memory == nullptr || size < Bytes) return {Status::kTooSmall, Bytes};
    if (reinterpret_cast<std::uintptr_t>(memory) % kScratchAlignment != 0) {
      return {Status::kMisaligned, Bytes};
    }
    scratch_ = static_cast<Byte*>(memory);
    return {};
  }

 protected:
  KILONET_DETAIL_INLINE bool has_scratch() const noexcept {
    return Bytes == 0 || scratch_ != nullptr;
  }
  KILONET_DETAIL_INLINE Byte* bytes() const noexcept { return scratch_; }

 private:
  Byte* scratch_ = nullptr;
};

template <typename Graph, typename... Policies>
using ScratchPart = Scratch<Graph::kScratchBytes, typename Find<Role::kScratch, Policies...>::Type>;

}  // namespace detail
}  // namespace kilonet
