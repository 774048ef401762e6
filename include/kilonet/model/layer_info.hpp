// What is known of each step's output at build time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kilonet/numeric/real.hpp"
#include "kilonet/numeric/scale.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

enum class Element : std::uint8_t { kFloat32, kInt8, kUint8, kInt16, kInt32, kInt64 };

constexpr int bytes_of(Element element) noexcept {
  if (element == Element::kInt8 || element == Element::kUint8) return 1;
  return element == Element::kInt16 ? 2 : element == Element::kInt64 ? 8 : 4;
}

/// The scale of a layer whose scale changes with the weights.
inline constexpr float kUnknownScale = __builtin_nanf("");

/// What a generated header says of a step's output, beyond its type.
struct StepNote {
  Quantisation quantisation;
  /// Whether the source model has this tensor, as the output of a layer that the step names.
  bool in_source;
  int rank;
  /// The axes of the walk that visits the stored elements in the source's order, or 0 if they lie
  /// so.
  int walk_rank;
  /// The shape, then a count and a stride for each axis of the walk, innermost first.
  const int* axes;
};

struct LayerInfo : StepNote {
  /// Of the source's layers, joined by " + ". Empty in a model written by hand.
  const char* name;
  Element element;
  /// Whether the format is Q: the scale is then 2^-fraction_bits.
  bool is_q;
  int fraction_bits;
  int size;

  constexpr int dim(int axis) const noexcept { return axes[axis]; }
  constexpr int bytes() const noexcept { return size * bytes_of(element); }

  /// Where the source's element `index` is stored.
  constexpr int place_of(int index) const noexcept {
    if (walk_rank == 0) return index;
    int place = 0;
    for (const int* axis = axes + rank; axis != axes + rank + 2 * walk_rank; axis += 2) {
      place += index % axis[0] * axis[1];
      index /= axis[0];
    }
    return place;
  }
};

namespace detail {

template <typename Raw>
inline constexpr Element kElementOf = std::is_same_v<Raw, float>          ? Element::kFloat32
                                      : std::is_same_v<Raw, std::int8_t>  ? Element::kInt8
                                      : std::is_same_v<Raw, std::uint8_t> ? Element::kUint8
                                      : std::is_same_v<Raw, std::int16_t> ? Element::kInt16
                                      : std::is_same_v<Raw, std::int64_t> ? Element::kInt64
                                                                          : Element::kInt32;

template <typename Graph, typename = void>
inline constexpr bool kHasNotes = false;
template <typename Graph>
inline constexpr bool kHasNotes<Graph, std::void_t<decltype(Graph::kStepNotes)>> = true;

/// Null for a model written by hand.
template <typename Graph>
constexpr const char* const* step_names() noexcept {
  if constexpr (kHasNotes<Graph>) return Graph::kStepNames;
  return nullptr;
}

template <typename Graph, typename Output>
constexpr LayerInfo describe([[maybe_unused]] std::size_t step) noexcept {
  using Format = typename Output::Format;
  LayerInfo info = {{{kUnknownScale, 0}, true, Output::kRank, 0, Output::kShape.data()},
                    "",
                    kElementOf<typename Output::Raw>,
                    kIsQ<Format>,
                    0,
                    Output::kSize};
  if constexpr (kIsQ<Format>) info.fraction_bits = Format::kFracBits;
  if constexpr (kHasNotes<Graph>) {
    static_cast<StepNote&>(info) = Graph::kStepNotes[step];
    info.name = Graph::kStepNames[step];
  } else if (info.is_q || info.element == Element::kFloat32) {
    info.quantisation.scale = Scale{1, info.fraction_bits}.value();
  }
  return info;
}

template <typename Graph, typename Steps = typename Graph::Steps,
          typename Indices = std::make_index_sequence<Steps::kSize>>
struct LayerTable;

template <typename Graph, typename... Steps, std::size_t... I>
struct LayerTable<Graph, List<Steps...>, std::index_sequence<I...>> {
  /// With one more, since a model may have no steps.
  static constexpr LayerInfo kLayers[sizeof...(I) + 1] = {
      describe<Graph, typename Steps::Output>(I)..., {}};
};

/// Whether `name` is all of `names`, or one of those that " + " joins there.
constexpr bool is_named(const char* names, const char* name) noexcept {
  const auto joins = [](const char* at) { return at[0] == ' ' && at[1] == '+' && at[2] == ' '; };
  for (;; names += 3) {
    int same = 0;
    while (name[same] != '\0' && name[same] == names[same]) ++same;
    if (name[same] == '\0' && (names[same] == '\0' || joins(names + same))) return true;
    while (*names != '\0' && !joins(names)) ++names;
    if (*names == '\0') return false;
  }
}

}  // namespace detail
}  // namespace kilonet
