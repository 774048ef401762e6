// Moves tensors to and from a fast memory, through a copy policy that may be DMA.
#pragma once

#include <cstddef>

#include "kilonet/model/status.hpp"
#include "kilonet/model/tensor_ref.hpp"
#include "kilonet/tensor/views.hpp"

namespace kilonet {

/// The copy policy that uses the core. Another may only start its copies; neither end is touched
/// before finish(), which waits for them and tells of any failure.
struct PlainCopy {
  /// To the fast memory.
  static void copy_in(Byte* to, const Byte* from, std::size_t bytes) noexcept {
    __builtin_memcpy(to, from, bytes);
  }
  static void copy_out(Byte* to, const Byte* from, std::size_t bytes) noexcept {
    __builtin_memcpy(to, from, bytes);
  }
  static Status finish() noexcept { return Status::kOk; }
};

namespace detail {

/// Calls `visit(address, bytes)` for each unbroken run of a tensor's elements, row-major, until it
/// returns false.
template <typename Visit>
void for_each_run(const TensorRef& tensor, Visit visit) noexcept {
  int outer = tensor.rank;
  int run = 1;
  while (outer > 0 && (tensor.shape[outer - 1] == 1 || tensor.strides[outer - 1] == run))
    run *= tensor.shape[--outer];
  const int width = bytes_of(tensor.element);
  int indices[kMostAxes] = {};
  int offset = 0;
  for (int left = tensor.size(); left > 0; left -= run) {
    if (!visit(static_cast<const Byte*>(tensor.data) + offset * width,
               static_cast<std::size_t>(run) * static_cast<std::size_t>(width)))
      return;
    for (int axis = outer; axis-- > 0; indices[axis] = 0) {
      offset += tensor.strides[axis];
      if (++indices[axis] < tensor.shape[axis]) break;
      offset -= tensor.strides[axis] * tensor.shape[axis];
    }
  }
}

}  // namespace detail

/// Writes the elements of `from` to `to`, row-major and with no gaps; to permute them, pass
/// from.permuted(order). Short runs are gathered in `staging`, which may have any size, so that the
/// policy sees few copies. Copies from `from` itself may still be under way at the end.
template <typename Copy>
Status copy_in(Copy& copy, Byte* to, const TensorRef& from, Span<Byte> staging = {}) noexcept {
  Status status = Status::kOk;
  std::size_t gathered = 0;
  const auto flush = [&] {
    copy.copy_in(to, staging.data(), gathered);
    to += gathered;
    gathered = 0;
    status = copy.finish();
  };
  // All runs have one size.
  detail::for_each_run(from, [&](const Byte* run, std::size_t bytes) {
    if (bytes >= staging.size() || bytes == static_cast<std::size_t>(from.bytes())) {
      copy.copy_in(to, run, bytes);
      to += bytes;
      return true;
    }
    for (std::size_t i = 0; i < bytes; ++i) staging[gathered++] = run[i];
    if (gathered + bytes > staging.size()) flush();
    return status == Status::kOk;
  });
  if (gathered > 0) flush();
  return status;
}

/// The reverse. The copies may still be under way at the end.
template <typename Copy>
void copy_out(Copy& copy, const TensorRef& to, const Byte* from) noexcept {
  detail::for_each_run(to, [&](const Byte* run, std::size_t bytes) {
    copy.copy_out(const_cast<Byte*>(run), from, bytes);
    from += bytes;
    return true;
  });
}

}  // namespace kilonet
