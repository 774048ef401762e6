// A matrix of weights in Q formats as a person wrote it, checked and packed at compile time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/backend/wide_matrix.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet::detail {

/// The format of a gate's sums.
template <int FracBits>
struct Q32 {
  using Raw = std::int32_t;
  static constexpr int kFracBits = FracBits;
};

template <typename Array>
inline constexpr int kCountOf =
    static_cast<int>(sizeof(Array)) / kSizeOf<std::remove_all_extents_t<Array>>;

/// Copies an array of any rank, in order.
template <typename Array, typename T>
constexpr T* flatten(const Array& array, T* to) noexcept {
  if constexpr (std::is_array_v<Array>) {
    for (const auto& item : array) to = flatten(item, to);
    return to;
  } else {
    *to = array;
    return to + 1;
  }
}

template <std::size_t Index, const auto& First, const auto&... Rest>
constexpr const auto& array_at() noexcept {
  if constexpr (Index == 0) {
    return First;
  } else {
    return array_at<Index - 1, Rest...>();
  }
}

template <typename Weight>
inline constexpr std::size_t kArraysFor = kIsQ<Weight> ? 2 : 3;

/// Its arrays are those of `Arrays` from `First` on.
template <typename Formats, int Channels, int Depth, std::size_t First, const auto&... Arrays>
class SourceMatrix;

template <typename In, typename Weight, typename Out, int Channels, int Depth, std::size_t First,
          const auto&... Arrays>
class SourceMatrix<List<In, Weight, Out>, Channels, Depth, First, Arrays...> {
  using Raw = typename Weight::Raw;
  static constexpr bool kIsGate = sizeof(typename Out::Raw) == 4;
  static_assert(kIsQ<In> && (kIsQ<Weight> ||
                             std::is_same_v<Weight, PerChannelQ<Raw>>)&&(kIsQ<Out> || kIsGate),
                "kilonet::WithWeights: give the input, the weights and the output Q formats");
  static_assert(sizeof...(Arrays) == (kIsGate ? 2 : 1) * kArraysFor<Weight>,
                "kilonet::WithWeights: give weights, a bias, and for PerChannelQ the fraction "
                "bits; for a Gru, twice");

  template <std::size_t Index>
  using Array =
      std::remove_cv_t<std::remove_reference_t<decltype(array_at<First + Index, Arrays...>())>>;
  static_assert(std::is_same_v<std::remove_cv_t<std::remove_all_extents_t<Array<0>>>, Raw> &&
                    kCountOf<Array<0>> == Channels * Depth,
                "kilonet::WithWeights: the weights do not fit the layer; give it channels times "
                "inputs of its weights' type");
  static_assert(kCountOf<Array<1>> == Channels &&
                    kCountOf<Array<kArraysFor<Weight> - 1>> == Channels,
                "kilonet::WithWeights: the bias or the fraction bits do not fit the layer; give "
                "one for each output channel");

  using Plain = layout::Plain<In, Weight, Out>;
  using Source = typename Plain::Source;

  /// Calls `use` with the channels and their right shifts.
  template <typename Use>
  static constexpr auto with_channels(Use use) noexcept {
    Raw weights[static_cast<unsigned>(Channels * Depth)] = {};
    std::int64_t bias[static_cast<unsigned>(Channels)] = {};
    int shifts[static_cast<unsigned>(Channels)] = {};
    flatten(array_at<First, Arrays...>(), weights);
    flatten(array_at<First + 1, Arrays...>(), bias);
    if constexpr (kIsQ<Weight>) {
      for (int& bits : shifts) bits = Weight::kFracBits;
    } else {
      flatten(array_at<First + 2, Arrays...>(), shifts);
    }
    Source channels[static_cast<unsigned>(Channels)] = {};
    for (int i = 0; i < Channels; ++i) {
      shifts[i] += In::kFracBits - Out::kFracBits;
      channels[i] = {weights + i * Depth, saturate<typename Plain::Sum>(bias[i]),
                     Plain::Stage::by_shift(shifts[i])};
    }
    return use(channels, shifts);
  }

  static constexpr int least_shift() noexcept {
    return with_channels([](const Source* /*channels*/, const int* shifts) {
      int least = shifts[0];
      for (int i = 1; i < Channels; ++i) least = lesser(least, shifts[i]);
      return least;
    });
  }

  template <typename Layout>
  static constexpr bool holds() noexcept {
    return with_channels([](const Source* channels, const int* /*shifts*/) {
      for (int i = 0; i < Channels; ++i) {
        if (!Layout::holds(channels[i], Depth)) return false;
      }
      return true;
    });
  }

  template <typename Layout, typename... Slower>
  static constexpr auto first_that_holds() noexcept {
    if constexpr (holds<Layout>()) {
      return Layout{};
    } else if constexpr (sizeof...(Slower) > 0) {
      return first_that_holds<Slower...>();
    } else {
      static_assert(
          kNever<Layout>,
          "kilonet::WithWeights: a sum can overflow; give the weights fewer fraction bits");
    }
  }

  template <int Block>
  static constexpr auto fastest() noexcept {
    static_assert(least_shift() >= -14,
                  "kilonet::WithWeights: the output is over 14 bits finer than a product; give it "
                  "fewer fraction bits");
    constexpr auto kExact = layout::Results::kRectified;
    if constexpr (std::is_same_v<Source, layout::Int8Channel>) {
      return first_that_holds<layout::Paired<Block, kExact>, layout::Split<Block, kExact>, Plain>();
    } else if constexpr (sizeof(typename In::Raw) == 2) {
      return first_that_holds<layout::Wide<Weight, Out, Block>, Plain>();
    } else {
      return first_that_holds<Plain>();
    }
  }

 public:
  /// For so many pixels or steps.
  template <int Pixels>
  using Fastest = decltype(fastest<(Pixels >= kPanelPixels || Channels <= 2 ? 2 : 4)>());

  template <typename Layout>
  static constexpr void pack(Word* packed) noexcept {
    with_channels([packed](const Source* channels, const int* /*shifts*/) {
      Layout::pack(channels, {Channels, Depth}, packed);
    });
  }
};

}  // namespace kilonet::detail
