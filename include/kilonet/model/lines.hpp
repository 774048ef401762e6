// Line buffers: a tensor of which only a band of rows exists at a time.
#pragma once

#include <cstdint>

#include "kilonet/model/place.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet {

/// In one round, a stage's output is computed up to row `end`, and kept from row `first` on.
struct Band {
  std::uint16_t first;
  std::uint16_t end;
};

/// The band of stage `Writer`'s output, at `Offset` in scratch. Between rounds, the rows that are
/// still needed wait at `Parked`. If that is another place, other stages can use the first.
template <int Writer, int Offset, int Parked = Offset>
struct Lines : At<Offset> {};

/// An operand that is the same for each row.
template <typename Place>
struct ForEachRow : Place {};

namespace detail {

/// One line of a table of bands, with a column for each stage.
struct Round {
  const Band* bands;
  int stages;

  KILONET_DETAIL_INLINE Band before(int stage) const noexcept { return bands[stage - stages]; }
  KILONET_DETAIL_INLINE Band now(int stage) const noexcept { return bands[stage]; }
  KILONET_DETAIL_INLINE Band next(int stage) const noexcept { return bands[stage + stages]; }
};

/// `to` may overlap `from`, if it comes first.
template <int RowBytes>
KILONET_DETAIL_KERNEL void move_rows(Byte* to, const Byte* from, int count) noexcept {
  for (; count > 0; --count, to += RowBytes, from += RowBytes)
    copy<RowBytes, RowBytes % 4 == 0 ? 4 : 1>(to, from);
}

/// How a stage reaches the rows of an operand. This one lies whole.
template <typename Place>
struct RowsAt {
  /// Of a row, in rows from the operand's address.
  KILONET_DETAIL_INLINE static int index(Round /*round*/, int row) noexcept { return row; }

  template <int RowBytes>
  KILONET_DETAIL_INLINE static void open(Round /*round*/, Byte* /*scratch*/) noexcept {}
  template <int RowBytes>
  KILONET_DETAIL_INLINE static void close(Round /*round*/, Byte* /*scratch*/) noexcept {}
};

template <typename Place>
struct RowsAt<ForEachRow<Place>> {
  KILONET_DETAIL_INLINE static int index(Round /*round*/, int /*row*/) noexcept { return 0; }
};

template <int Writer, int Offset, int Parked>
struct RowsAt<Lines<Writer, Offset, Parked>> {
  KILONET_DETAIL_INLINE static int index(Round round, int row) noexcept {
    return row - round.now(Writer).first;
  }

  /// Brings the rows that earlier rounds computed to the front.
  template <int RowBytes>
  KILONET_DETAIL_INLINE static void open(Round round, Byte* scratch) noexcept {
    const Band before = round.before(Writer);
    const int first = round.now(Writer).first;
    const int from = Parked + (Parked == Offset ? (first - before.first) * RowBytes : 0);
    if (from != Offset) move_rows<RowBytes>(scratch + Offset, scratch + from, before.end - first);
  }

  template <int RowBytes>
  KILONET_DETAIL_INLINE static void close(Round round, Byte* scratch) noexcept {
    if constexpr (Parked != Offset) {
      const int first = round.next(Writer).first;
      move_rows<RowBytes>(scratch + Parked, scratch + Offset + index(round, first) * RowBytes,
                          round.now(Writer).end - first);
    }
  }
};

}  // namespace detail
}  // namespace kilonet
