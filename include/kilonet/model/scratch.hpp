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

/// A call's hold on scratch that nothing else is known to use.
struct SoleUse {
  static constexpr bool is_refused() noexcept { return false; }
  static constexpr bool follows_another() noexcept { return false; }
};

/// A call's hold on a shared area. It is refused if the call has interrupted another.
template <auto& Shared>
class SharedUse {
 public:
  explicit SharedUse(const void* model) noexcept : is_refused_(is_held_) {
    if (is_refused_) return;
    is_held_ = true;
    follows_another_ = last_model_ != model;
    last_model_ = model;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  }
  SharedUse(const SharedUse&) = delete;
  SharedUse& operator=(const SharedUse&) = delete;
  ~SharedUse() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!is_refused_) is_held_ = false;
  }

  bool is_refused() const noexcept { return is_refused_; }
  /// Whether another model has used the area since this one did.
  bool follows_another() const noexcept { return follows_another_; }

 private:
  static inline volatile bool is_held_ = false;
  static inline const void* volatile last_model_ = nullptr;

  bool is_refused_;
  bool follows_another_ = false;
};

template <std::size_t Bytes, typename Policy>
class Scratch : public Storage<Area::kScratch, Bytes> {
 protected:
  static constexpr SoleUse hold_scratch() noexcept { return {}; }
  static constexpr bool has_scratch() noexcept { return true; }
};

template <std::size_t Bytes, auto& Shared>
class Scratch<Bytes, SharedScratch<Shared>> {
  using Type = std::remove_reference_t<decltype(Shared)>;
  static_assert(sizeof(Type) >= Bytes && alignof(Type) >= kScratchAlignment,
                "kilonet::SharedScratch: the area is too small or not aligned; declare it as "
                "ScratchFor<each Model<> that shares it>");

 protected:
  KILONET_DETAIL_INLINE SharedUse<Shared> hold_scratch() const noexcept {
    return SharedUse<Shared>(this);
  }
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
  static constexpr SoleUse hold_scratch() noexcept { return {}; }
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
