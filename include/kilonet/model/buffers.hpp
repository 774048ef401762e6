// The caller's buffers, for Model::run(inputs..., outputs...).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/model/status.hpp"
#include "kilonet/tensor/tensor.hpp"
#include "kilonet/tensor/views.hpp"

namespace kilonet::detail {

/// The size of a buffer, if its type tells it, or else no limit.
template <typename Buffer>
inline constexpr std::size_t kStaticSize = ~std::size_t{0};
template <typename T, std::size_t Size>
inline constexpr std::size_t kStaticSize<T[Size]> = Size;
template <typename T, std::size_t Size>
inline constexpr std::size_t kStaticSize<std::array<T, Size>> = Size;
template <typename T, std::size_t Size>
inline constexpr std::size_t kStaticSize<View<T, Size>> = Size;

/// Records in `verdict` the first buffer that cannot hold its port.
template <typename Port, typename Buffer>
constexpr void check_buffer(const Buffer& buffer, BufferStatus& verdict) noexcept {
  static_assert(!std::is_pointer_v<Buffer>,
                "kilonet::Model: a pointer has no size; pass kilonet::Span(pointer, count)");
  static_assert(std::is_same_v<std::decay_t<decltype(*std::data(buffer))>, typename Port::Raw> &&
                    kStaticSize<Buffer> >= Port::kSize,
                "kilonet::Model: the buffer does not suit its input or output; give it kSize "
                "values of the type Raw");
  const void* const values = std::data(buffer);
  const bool too_small = values == nullptr || std::size(buffer) < std::size_t{Port::kSize};
  if (too_small && verdict.status == Status::kOk) verdict = {Status::kTooSmall, Port::kBytes};
}

/// By words if it can, on a core that needs them aligned too.
template <int Bytes>
KILONET_DETAIL_INLINE void copy_port(void* to, const void* from) noexcept {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
  if (KILONET_DETAIL_UNALIGNED == 0 && Bytes >= 64 && addresses % 4 == 0)
    return copy<Bytes, 4>(static_cast<Byte*>(to), static_cast<const Byte*>(from));
  copy<Bytes>(static_cast<Byte*>(to), static_cast<const Byte*>(from));
}

/// A model's ports by one count: its inputs, then its outputs.
template <typename Model, std::size_t I, bool IsInput = (I < Model::kInputCount)>
struct PortAt : Model::template Input<I> {
  template <typename Raw>
  KILONET_DETAIL_INLINE static void before_run(Model& model, const Raw* values) noexcept {
    copy_port<PortAt::kBytes>(model.template input<I>().data(), values);
  }
  KILONET_DETAIL_INLINE static void after_run(const Model& /*model*/,
                                              const void* /*values*/) noexcept {}
};

template <typename Model, std::size_t I>
struct PortAt<Model, I, false> : Model::template Output<I - Model::kInputCount> {
  static constexpr std::size_t kIndex = I - Model::kInputCount;

  KILONET_DETAIL_INLINE static void before_run(const Model& /*model*/,
                                               const void* /*values*/) noexcept {}
  template <typename Raw>
  KILONET_DETAIL_INLINE static void after_run(const Model& model, Raw* values) noexcept {
    static_assert(!std::is_const_v<Raw>,
                  "kilonet::Model: an output's buffer is const; give the inputs first");
    copy_port<PortAt::kBytes>(values, model.template output<kIndex>().data());
  }
};

template <typename Model, std::size_t... I, typename... Buffers>
BufferStatus run_between(Model& model, std::index_sequence<I...> /*ports*/,
                         Buffers&... buffers) noexcept {
  static_assert(sizeof...(Buffers) == Model::kInputCount + Model::kOutputCount,
                "kilonet::Model: wrong count of buffers; give run() a buffer for each input, then "
                "one for each output");
  BufferStatus verdict;
  (check_buffer<PortAt<Model, I>>(buffers, verdict), ...);
  if (verdict.status != Status::kOk) return verdict;
  (PortAt<Model, I>::before_run(model, std::data(buffers)), ...);
  verdict.status = model.run();
  if (verdict.status == Status::kOk) (PortAt<Model, I>::after_run(model, std::data(buffers)), ...);
  return verdict;
}

}  // namespace kilonet::detail
