// A step of several layers that take turns, each on a few rows. No row is computed twice.
#pragma once

#include <array>  // For std::data and std::size; <iterator> takes far longer to read.
#include <cstddef>
#include <utility>

#include "kilonet/model/lines.hpp"
#include "kilonet/model/step.hpp"

namespace kilonet {
namespace detail {

template <typename Place, int RowBytes, typename Constants>
KILONET_DETAIL_INLINE auto row_address(const Constants& constants, const Memory& memory,
                                       Round round, int row) noexcept {
  return Place::address(constants, memory) + RowsAt<Place>::index(round, row) * RowBytes;
}

template <typename Tensor>
inline constexpr int kRowBytesOf = Tensor::kBytes / Tensor::dim(0);

}  // namespace detail

// The kinds of stage. Each is written as a Step is, and runs on a range of rows.

/// A layer with a sliding window.
template <typename Layer, auto Member, typename In, typename Out, typename Workspace = At<0>>
struct WindowStage {
  template <int Rows>
  using Output = typename Layer::Output;
  using OutputPlace = Out;
  static constexpr int kRowBytes = detail::kRowBytesOf<typename Layer::Output>;

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants, const detail::Memory& memory,
                                        detail::Round round, Range rows) noexcept {
    using Rows = detail::PlainRows<typename Layer::Input>;
    Layer::run_rows(detail::constants_of<Layer, Member>(constants),
                    Rows{In::address(constants, memory), -detail::RowsAt<In>::index(round, 0)},
                    detail::row_address<Out, kRowBytes>(constants, memory, round, rows.begin),
                    Workspace::address(constants, memory), {rows, {0, Layer::kBlocks}});
  }
};

/// A layer for a single row, with no workspace.
template <typename Layer, auto Member, typename... Places>
class RowStage {
  using Signature = detail::Signature<Layer>;
  using Row = typename detail::ItemAt<0, typename Signature::Outputs>::Type;

 public:
  template <int Rows>
  using Output = Tensor<typename Row::Format, Rows, Row::kSize>;
  using OutputPlace = typename detail::ItemAt<sizeof...(Places) - 1, List<Places...>>::Type;
  static constexpr int kRowBytes = Row::kBytes;

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants, const detail::Memory& memory,
                                        detail::Round round, Range rows) noexcept {
    for (int row = rows.begin; row < rows.end; ++row)
      run_row(constants, memory, round, row, with_output(typename Signature::Inputs{}));
  }

 private:
  template <typename... Inputs>
  KILONET_DETAIL_INLINE static constexpr List<Inputs..., Row> with_output(
      List<Inputs...> /*inputs*/) noexcept {
    return {};
  }

  template <typename Constants, typename... Operands>
  KILONET_DETAIL_INLINE static void run_row(const Constants& constants,
                                            const detail::Memory& memory, detail::Round round,
                                            int row, List<Operands...> /*operands*/) noexcept {
    Layer::run(detail::constants_of<Layer, Member>(constants),
               detail::row_address<Places, Operands::kBytes>(constants, memory, round, row)...);
  }
};

/// A last stage that gathers all rows into sums, as global pooling does. Its band counts its input.
template <typename Layer, auto Member, typename In, typename Out, typename Sums>
struct SumStage {
  template <int Rows>
  using Output = typename Layer::Output;
  using OutputPlace = Out;
  static constexpr int kRowBytes = 0;

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants, const detail::Memory& memory,
                                        detail::Round round, Range rows) noexcept {
    using Input = typename Layer::Input;
    const auto& own = detail::constants_of<Layer, Member>(constants);
    Byte* const sums = Sums::address(constants, memory);
    if (rows.begin == 0) Layer::begin(own, sums);
    for (int row = rows.begin; row < rows.end; ++row) {
      Layer::add_row(
          own, detail::row_address<In, detail::kRowBytesOf<Input>>(constants, memory, round, row),
          row, sums);
    }
    if (rows.end == Input::dim(0)) Layer::finish(own, sums, Out::address(constants, memory));
  }
};

/// `Bands` has a line for each round and a column for each stage. Before them stands a line of
/// zeros, and after them one that keeps nothing. Only the last stage's output exists whole.
template <const auto& Bands, typename... Stages>
class Fused {
  static constexpr int kStages = sizeof...(Stages);
  static constexpr int kLastLine = static_cast<int>(std::size(Bands)) - kStages;
  using Last = typename detail::ItemAt<sizeof...(Stages) - 1, List<Stages...>>::Type;

 public:
  using Output = typename Last::template Output<Bands[kLastLine - 1].end>;
  using OutputPlace = typename Last::OutputPlace;

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants,
                                        const detail::Memory& memory) noexcept {
    for (const Band* bands = Bands + kStages; bands != Bands + kLastLine; bands += kStages) {
      int stage = 0;
      (run_stage<Stages>(constants, memory, {bands, kStages}, stage++), ...);
    }
  }

  KILONET_DETAIL_INLINE static bool is_due(const detail::Memory& /*memory*/) noexcept {
    return true;
  }

  /// Whether each stage's widest band stays within its area.
  static constexpr bool fits(detail::ByArea<int> sizes) noexcept {
    constexpr detail::Extent kPlaces[] = {
        {Stages::OutputPlace::kArea, Stages::OutputPlace::kOffset, Stages::kRowBytes}...};
    for (int i = 0; i < kLastLine; ++i) {
      const detail::Extent& place = kPlaces[i % kStages];
      const int bytes = i % kStages == kStages - 1 ? Output::kBytes
                                                   : (Bands[i].end - Bands[i].first) * place.bytes;
      if (place.offset < 0 || place.offset + bytes > sizes[place.area]) return false;
    }
    return true;
  }

 private:
  template <typename Stage, typename Constants>
  KILONET_DETAIL_INLINE static void run_stage(const Constants& constants,
                                              const detail::Memory& memory, detail::Round round,
                                              int stage) noexcept {
    using Rows = detail::RowsAt<typename Stage::OutputPlace>;
    const Range rows = {round.before(stage).end, round.now(stage).end};
    Rows::template open<Stage::kRowBytes>(round, memory.scratch);
    if (rows.size() > 0) Stage::run(constants, memory, round, rows);
    Rows::template close<Stage::kRowBytes>(round, memory.scratch);
  }
};

}  // namespace kilonet
