// The layouts for 16-bit inputs.
#include <algorithm>

#include "kilonet/backend/wide_matrix.hpp"
#include "schedule/packing.hpp"
#include "schedule/spelling.hpp"

namespace kilonet::compiler {
namespace {

enum class Form { kPlain, kTwice, kTwos, kFours, kTaps };

template <typename Weight, typename Out>
class WidePacker {
 public:
  WidePacker(const WideFilters& filters, int second)
      : depth_(filters.shape.depth), second_(second), may_change_(filters.may_change) {
    for (const std::int64_t weight : filters.weights)
      weights_.push_back(static_cast<typename Weight::Raw>(weight));
    for (const auto& [bias, stage] : filters.channels) {
      channels_.push_back({&weights_[channels_.size() * depth_],
                           bias,
                           {stage.mantissa, stage.shift, stage.zero_point}});
    }
    formats_ = spell(filters.weight_type) + ", " + spell(filters.output_type);
  }

  Packed in(Form form) const {
    if (form == Form::kTwice) return pack<layout::PlainTwice<Weight, Out>>("PlainTwice", formats_);
    if (form == Form::kPlain || !is_held<layout::WideTaps<Weight, Out>>())
      return pack<layout::Plain<Int16, Weight, Out>>("Plain", "Int16, " + formats_);
    if (form == Form::kTaps) return pack<layout::WideTaps<Weight, Out>>("WideTaps", formats_);
    return form == Form::kTwos ? pack_blocks<2>() : pack_blocks<4>();
  }

 private:
  template <typename Layout>
  bool is_held() const {
    return std::all_of(channels_.begin(), channels_.end(),
                       [&](const auto& channel) { return Layout::holds(channel, depth_); });
  }

  /// Up to 508 products of 8-bit weights are never split.
  template <int Block>
  Packed pack_blocks() const {
    const std::string arguments = formats_ + ", " + std::to_string(Block);
    if constexpr (std::is_same_v<Weight, Int8>) {
      using Short = layout::WideShort<Weight, Out, Block>;
      if (depth_ > 508 && !may_change_ && is_held<Short>())
        return pack<Short>("WideShort", arguments);
    }
    return pack<layout::Wide<Weight, Out, Block>>("Wide", arguments);
  }

  template <typename Layout>
  Packed pack(const std::string& family, const std::string& arguments) const {
    const layout::Shape first = {second_, depth_};
    const layout::Shape rest = {static_cast<int>(channels_.size()) - second_, depth_};
    Packed packed = {family, arguments, Layout::kPanel,
                     std::vector<Word>(Layout::words(first) + Layout::words(rest))};
    Layout::pack(channels_.data(), first, packed.words.data());
    Layout::pack(channels_.data() + second_, rest, packed.words.data() + Layout::words(first));
    return packed;
  }

  int depth_;
  int second_;
  bool may_change_;
  std::string formats_;
  std::vector<typename Weight::Raw> weights_;
  std::vector<layout::Channel<Int16, Weight, Out>> channels_;
};

template <typename Weight>
Packed pack_with(const WideFilters& filters, Form form, int second) {
  if (filters.output_type == ElementType::kInt8)
    return WidePacker<Weight, Int8>(filters, second).in(form);
  if (filters.output_type == ElementType::kInt16)
    return WidePacker<Weight, Int16>(filters, second).in(form);
  return WidePacker<Weight, Int32>(filters, second).in(form);
}

Packed pack(const WideFilters& filters, Target target, Form form, int second) {
  if (!suits_tiles(filters.shape, target)) form = Form::kPlain;
  if (filters.rounds_twice) form = Form::kTwice;
  return (filters.weight_type == ElementType::kInt8 ? pack_with<Int8>
                                                    : pack_with<Int16>)(filters, form, second);
}

}  // namespace

Packed pack_wide(const WideFilters& filters, MatrixUse use, int second) {
  const bool by_twos = use.pixels >= detail::kPanelPixels || filters.shape.channels <= 2;
  return pack(filters, use.target, by_twos ? Form::kTwos : Form::kFours, second);
}

Packed pack_wide_taps(const WideFilters& filters, Target target) {
  return pack(filters, target, Form::kTaps, 0);
}

}  // namespace kilonet::compiler
