#include "evaluate/pictures.hpp"

#include <algorithm>
#include <array>

namespace kilonet::compiler {
namespace {

/// `x` has `length` runs of `run` values, over and over.
Floats resampled(const Floats& x, int length, int run, const Floats& positions) {
  Floats y;
  for (auto first = x.begin(); first != x.end(); first += std::ptrdiff_t{length} * run) {
    for (const float position : positions) {
      const float at = std::clamp(position, 0.0F, static_cast<float>(length - 1));
      const auto below = first + static_cast<std::ptrdiff_t>(at) * run;
      const auto above = first + static_cast<std::ptrdiff_t>(std::ceil(at)) * run;
      for (int i = 0; i < run; ++i)
        y.push_back(below[i] + (at - std::floor(at)) * (above[i] - below[i]));
    }
  }
  return y;
}

struct Detection {
  float score;
  int label;
  std::array<float, 4> corners;
};

std::array<float, 4> corners_of(const float* code, const float* anchor, const Floats& divisors) {
  std::array<float, 4> corners = {};
  for (const int axis : {0, 1}) {
    const float centre = anchor[axis] + anchor[axis + 2] * code[axis] / divisors[axis];
    const float size = anchor[axis + 2] * std::exp(code[axis + 2] / divisors[axis + 2]);
    corners[axis] = centre - size / 2;
    corners[axis + 2] = centre + size / 2;
  }
  return corners;
}

float overlap_of(const Detection& a, const Detection& b) {
  const auto shared = [](const std::array<float, 4>& p, const std::array<float, 4>& q) {
    return std::max(std::min(p[2], q[2]) - std::max(p[0], q[0]), 0.0F) *
           std::max(std::min(p[3], q[3]) - std::max(p[1], q[1]), 0.0F);
  };
  const float both = shared(a.corners, b.corners);
  return both / (shared(a.corners, a.corners) + shared(b.corners, b.corners) - both);
}

/// From the best down.
std::vector<Detection> candidates_of(const op::Detect& detect, const Operands& operands) {
  const Floats codes = operands.input(0).floats();
  const Floats scores = operands.input(1).floats();
  const Floats anchors = operands.input(2).floats();
  std::vector<Detection> candidates;
  for (std::size_t box = 0; box < anchors.size() / 4; ++box) {
    const float* const own = &scores[(box + 1) * operands.input(1).shape[1] - detect.classes];
    const auto best = std::max_element(own, own + detect.classes) - own;
    for (int label = 0; label < detect.classes; ++label) {
      if (!(own[label] >= detect.least_score) || (detect.most_per_class == 0 && label != best))
        continue;
      candidates.push_back({own[label], label,
                            corners_of(&codes[box * operands.input().shape[1]], &anchors[4 * box],
                                       detect.divisors)});
    }
  }
  std::stable_sort(candidates.begin(), candidates.end(), [&](const auto& a, const auto& b) {
    return a.score != b.score ? a.score > b.score : detect.most_per_class != 0 && a.label < b.label;
  });
  return candidates;
}

}  // namespace

Floats resized(const op::Resize& resize, const Tensor& pictures) {
  const auto [height, width, channels] = PictureShape::of(pictures.shape);
  return resampled(resampled(pictures.floats(), height, width * channels, resize.rows), width,
                   channels, resize.columns);
}

Floats detections(const op::Detect& detect, const Operands& operands) {
  const std::size_t most = detect.most;
  Floats y(6 * most + 1);
  std::vector<Detection> kept;
  for (const Detection& next : candidates_of(detect, operands)) {
    if (kept.size() == most) break;
    const auto competes = [&](const Detection& other) {
      return detect.most_per_class == 0 || other.label == next.label;
    };
    const auto hides = [&](const Detection& other) {
      return competes(other) && overlap_of(other, next) > detect.most_overlap;
    };
    const bool is_full = detect.most_per_class != 0 &&
                         std::count_if(kept.begin(), kept.end(), competes) == detect.most_per_class;
    if (is_full || std::any_of(kept.begin(), kept.end(), hides)) continue;
    std::copy(next.corners.begin(), next.corners.end(), &y[4 * kept.size()]);
    y[4 * most + kept.size()] = static_cast<float>(next.label);
    y[5 * most + kept.size()] = next.score;
    kept.push_back(next);
  }
  y.back() = static_cast<float>(kept.size());
  return y;
}

}  // namespace kilonet::compiler
