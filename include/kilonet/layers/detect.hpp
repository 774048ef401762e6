// The last layer of a single-shot detector.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "kilonet/numeric/exponential.hpp"
#include "kilonet/numeric/real.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

struct DetectConstants {
  /// Of the codes, the scores and the anchors, where they are integers.
  Quantisation inputs[3];
  /// What a code's y, x, height and width are divided by.
  float divisors[4];
  float least_score;
  /// A box whose intersection over union with a better one is above this is dropped.
  float most_overlap;
  /// If 0, each box has its best class alone, and drops boxes of any class. Else each class has its
  /// own boxes, up to so many.
  std::int32_t most_per_class;
};

/// Each box's next class.
constexpr int detect_workspace_bytes(int boxes) noexcept { return 4 * boxes; }

struct Box {
  float top;
  float left;
  float bottom;
  float right;

  KILONET_DETAIL_INLINE float area() const noexcept {
    return greater(bottom - top, 0.0F) * greater(right - left, 0.0F);
  }

  /// Intersection over union.
  float overlap(Box other) const noexcept {
    const float shared = Box{greater(top, other.top), greater(left, other.left),
                             lesser(bottom, other.bottom), lesser(right, other.right)}
                             .area();
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }
};

}  // namespace detail

/// Finds the best boxes that do not overlap. Each input has a row for each box: codes and anchors
/// start with y, x, height and width, and the scores end with those of `Classes`.
///
/// The output holds, for `Most` detections from the best down, their corners, then their classes,
/// then their scores, and last how many were found. The rest are 0. Only the boxes whose turn
/// comes are decoded.
template <typename Codes, typename Scores, typename Anchors, int Classes, int Most>
class Detect {
  static constexpr int kBoxes = Codes::dim(0);
  static_assert(Scores::dim(0) == kBoxes && Anchors::dim(0) == kBoxes && Codes::dim(1) >= 4 &&
                    Anchors::dim(1) == 4 && Scores::dim(1) >= Classes,
                "kilonet::Detect: the shapes do not fit; give it [N, 4] codes, [N, Classes] scores "
                "and [N, 4] anchors");
  using Box = detail::Box;
  using Score = typename Scores::Raw;

 public:
  using Inputs = List<Codes, Scores, Anchors>;
  using Outputs = List<Tensor<Float32, 6 * Most + 1>>;
  using Constants = detail::DetectConstants;

  static constexpr int kWorkspaceBytes = detail::detect_workspace_bytes(kBoxes);
  static constexpr int lead(int /*output*/, int /*input*/) noexcept { return 4 * (6 * Most + 1); }

  /// The output and the workspace come last.
  template <typename... Written>
  KILONET_DETAIL_INLINE static void run(const Constants& constants, const Byte* codes,
                                        const Byte* scores, const Byte* anchors,
                                        Written*... written) noexcept {
    detect(constants, {codes, scores, anchors}, written...);
  }

 private:
  static constexpr std::int32_t kNone = -1;

  struct Given {
    const Byte* codes;
    const Byte* scores;
    const Byte* anchors;
  };

  struct Candidate {
    int box;
    std::int32_t label;
  };

  KILONET_DETAIL_KERNEL static void detect(const Constants& constants, const Given& given,
                                           Byte* out, Byte* labels) noexcept {
    const bool by_class = constants.most_per_class != 0;
    detail::fill(out, 6 * Most + 1, 0.0F);
    for (int box = 0; box < kBoxes; ++box)
      detail::store(labels, box, label_after(given.scores, {box, kNone}));
    int found = 0;
    while (found < Most) {
      const Candidate best = best_of(given.scores, labels, by_class);
      if (best.label == kNone) break;
      const float score = real(score_of(given.scores, best), constants.inputs[1]);
      if (!(score >= constants.least_score)) break;
      detail::store(labels, best.box, by_class ? label_after(given.scores, best) : kNone);
      const Box box = decode(constants, given, best.box);
      if (!is_welcome(constants, box, best.label, out, found)) continue;
      int at = 4 * found;
      for (const float side : {box.top, box.left, box.bottom, box.right})
        detail::store(out, at++, side);
      detail::store(out, 4 * Most + found, static_cast<float>(best.label));
      detail::store(out, 5 * Most + found++, score);
    }
    detail::store(out, 6 * Most, static_cast<float>(found));
  }

  template <typename Raw>
  KILONET_DETAIL_INLINE static float real(Raw raw, [[maybe_unused]] Quantisation from) noexcept {
    if constexpr (std::is_integral_v<Raw>) {
      return detail::dequantise(raw, from);
    } else {
      return raw;
    }
  }

  KILONET_DETAIL_INLINE static Score score_of(const Byte* scores, Candidate of) noexcept {
    return detail::load<Score>(scores, (of.box + 1) * Scores::dim(1) - Classes + of.label);
  }

  /// A box's classes take turns by falling score, and then in their order.
  static std::int32_t label_after(const Byte* scores, Candidate last) noexcept {
    std::int32_t best = kNone;
    for (std::int32_t label = 0; label < Classes; ++label) {
      const Score score = score_of(scores, {last.box, label});
      const bool is_later = last.label == kNone || score < score_of(scores, last) ||
                            (score == score_of(scores, last) && label > last.label);
      if (is_later && (best == kNone || score > score_of(scores, {last.box, best}))) best = label;
    }
    return best;
  }

  /// Of equal scores the first box wins, or `by_class` the first class and then the first box.
  static Candidate best_of(const Byte* scores, const Byte* labels, bool by_class) noexcept {
    Candidate best = {0, kNone};
    Score most = 0;
    for (int box = 0; box < kBoxes; ++box) {
      const Candidate next = {box, detail::load<std::int32_t>(labels, box)};
      if (next.label == kNone) continue;
      const Score score = score_of(scores, next);
      if (best.label == kNone || score > most ||
          (by_class && score == most && next.label < best.label)) {
        best = next;
        most = score;
      }
    }
    return best;
  }

  static Box decode(const Constants& constants, const Given& given, int box) noexcept {
    const auto code = [&](int i) {
      const auto raw = detail::load<typename Codes::Raw>(given.codes, box * Codes::dim(1) + i);
      return real(raw, constants.inputs[0]) / constants.divisors[i];
    };
    const auto anchor = [&](int i) {
      return real(detail::load<typename Anchors::Raw>(given.anchors, 4 * box + i),
                  constants.inputs[2]);
    };
    const float y = code(0) * anchor(2) + anchor(0);
    const float x = code(1) * anchor(3) + anchor(1);
    const float down = detail::exponential(code(2)) * anchor(2) / 2;
    const float across = detail::exponential(code(3)) * anchor(3) / 2;
    return {y - down, x - across, y + down, x + across};
  }

  static bool is_welcome(const Constants& constants, Box box, std::int32_t label, const Byte* out,
                         int found) noexcept {
    const auto result = [out](int at) { return detail::load<float>(out, at); };
    int rivals = 0;
    for (int i = 0; i < found; ++i) {
      if (constants.most_per_class != 0 && result(4 * Most + i) != static_cast<float>(label))
        continue;
      const Box better = {result(4 * i), result(4 * i + 1), result(4 * i + 2), result(4 * i + 3)};
      if (++rivals == constants.most_per_class || box.overlap(better) > constants.most_overlap)
        return false;
    }
    return true;
  }
};

}  // namespace kilonet
