// The rates are the tiles' own counts, and for the rest were read from `kilonet profile`.
#include "schedule/cost.hpp"

#include <map>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet::compiler {
namespace {

struct Rate {
  double per_mac;
  double per_output;
};

/// With a panel, and for one pixel alone.
struct Rates {
  Rate panel;
  Rate row;
};

/// 6 cycles for each 32 bytes.
constexpr double kCyclesPerMissedByte = 0.19;
/// Of the cache's 8 KiB, the code of a layer takes about this much.
constexpr int kCodeBytes = 2000;
constexpr int kCacheBytes = 8192;

Rates rates_of(const Work& work) {
  static const std::map<std::string, Rates> kCortexM4 = {{"PairedShift", {{1.03, 5}, {1.28, 10}}},
                                                         {"Paired", {{1.03, 7.5}, {1.28, 13}}},
                                                         {"PairedOneStage", {{}, {1.28, 9}}},
                                                         {"Split", {{1.22, 8}, {1.55, 14}}},
                                                         {"Winograd", {{0.55, 17}, {}}},
                                                         {"Taps", {{1.35, 4}, {2.6, 12}}},
                                                         {"Wide", {{1.3, 20}, {1.7, 20}}},
                                                         {"WideShort", {{1.3, 20}, {1.7, 20}}},
                                                         {"WideTaps", {{}, {5, 25}}},
                                                         {"Interleaved", {{2.8, 5}, {3.4, 8}}}};
  if (work.family == "Plain") {
    const double per_mac = work.is_float && work.target == Target::kCortexM0Plus ? 110 : 9;
    return {{}, {per_mac, 50}};
  }
  if (work.target != Target::kCortexM0Plus) return kCortexM4.at(work.family);
  return work.family == "Taps" ? Rates{{5.5, 40}, {9, 45}} : Rates{{3.3, 45}, {4.9, 50}};
}

/// For one pixel.
double feeding(const Work& work) {
  const int depth = work.shape.depth;
  if (work.family == "Winograd") return 1.9 * depth + 15 * work.lines;
  if (work.family == "Taps" || work.family == "WideTaps")
    return work.feed == Feed::kSliding ? 0 : 12 * depth;
  const double slowness = work.target == Target::kCortexM0Plus ? 4 : 1;
  const double gathering =
      work.feed == Feed::kGathered ? 30 + 14 * work.lines + 0.9 * depth * slowness : 0;
  if (work.panel == detail::Panel::kNone) return gathering;
  return gathering + 1.4 * depth * slowness + (work.feed == Feed::kByLines ? 6 * work.lines : 20);
}

}  // namespace

Cost cost_of(const Work& work) {
  const bool has_panel = work.panel != detail::Panel::kNone;
  const bool slides = work.feed == Feed::kSliding;
  const bool is_small_core = work.target == Target::kCortexM0Plus;
  const Rates rates = rates_of(work);
  const int depth = has_panel ? 4 * detail::divide_up(work.shape.depth, 4) : work.shape.depth;
  const auto per_pixel = [&](Rate rate) {
    return work.shape.channels * (rate.per_mac * depth + rate.per_output);
  };

  Cost cost = {work.pixels,
               per_pixel(has_panel || slides ? rates.panel : rates.row) + feeding(work),
               60 + kCodeBytes * kCyclesPerMissedByte};
  if (has_panel) {
    cost.tile_pixels = work.family == "Winograd" ? 16 : 4;
    cost.per_part = work.family == "Winograd" ? 8 * cost.per_pixel
                                              : (is_small_core ? 1.3 : 0.6) * cost.per_pixel;
  }
  if (slides) cost.per_call += (is_small_core ? 90 : 40) * work.shape.channels;
  const double reading = work.weight_bytes * kCyclesPerMissedByte;
  if (work.weight_bytes + kCodeBytes <= kCacheBytes || slides) {
    cost.per_call += reading;
  } else {
    cost.per_pixel += reading / cost.tile_pixels;
  }
  return cost;
}

Cost cost_of_values(int pixels, int values, double cycles_each) {
  return {pixels, values * cycles_each, 100};
}

}  // namespace kilonet::compiler
