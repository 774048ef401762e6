#include "emit/offers.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "emit/step_types.hpp"
#include "kernels/cpp_text.hpp"
#include "schedule/offer.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Items = std::vector<std::string>;

/// As kilonet::Scale. A float has 24 bits, so it is exact.
std::string scale_to_cpp(float scale) {
  int exponent = 0;
  auto mantissa = static_cast<std::int32_t>(std::ldexp(std::frexp(scale, &exponent), 24));
  int shift = 24 - exponent;
  for (; mantissa != 0 && mantissa % 2 == 0; mantissa /= 2) --shift;
  return fmt::format("{{{}, {}}}", mantissa, shift);
}

template <typename Values, typename ToCpp>
Items each_to_cpp(const Values& values, ToCpp one_to_cpp) {
  Items items;
  for (const auto& value : values) items.push_back(one_to_cpp(value));
  return items;
}

class OfferWriter {
 public:
  explicit OfferWriter(const SectionOf& section_of) : section_of_(section_of) {}

  std::string write(const Step& step) {
    const Offer& offer = *step.layer.offer;
    const std::string inputs = tensors("kInputs", offer.inputs);
    const std::string outputs = tensors("kOutputs", offer.outputs);
    const std::string multipliers = span("::kilonet::Multiplier", "kMultipliers",
                                         each_to_cpp(offer.multipliers, [](Multiplier one) {
                                           return std::get<std::string>(constant(one).text);
                                         }));
    const std::string options = span("Byte", "kOptions", hexadecimal(offer.options));
    return text_ + fmt::format("inline constexpr ::kilonet::OpenLayer kOpen = {{{}}};\n",
                               flowed({"::kilonet::Operator::" + offer.kind,
                                       std::to_string(step.source.index),
                                       literal(step.source.short_name()), inputs, outputs,
                                       slide(offer.window.rows), slide(offer.window.columns),
                                       std::get<std::string>(constant(offer.raw_bounds).text),
                                       multipliers, literal(offer.custom_name), options},
                                      4));
  }

 private:
  static std::string slide(const WindowAxis& axis) {
    const auto [size, stride, dilation, padding] = axis.slide;
    return fmt::format("{{{}, {}, {}, {}}}", size, stride, dilation, padding);
  }

  static std::string array(const std::string& type, const std::string& name, const Items& items) {
    return fmt::format("inline constexpr {} {}[] = {{{}}};\n", type, name, flowed(items, 4));
  }

  std::string span(const std::string& type, const std::string& name, const Items& items) {
    if (items.empty()) return "{}";
    text_ += array(type, name, items);
    return fmt::format("{{{}, {}}}", name, items.size());
  }

  std::string values(const Tensor& tensor) {
    if (!tensor.data) return "nullptr";
    const char* const name = tensor.rank() == 1 ? "kBias" : "kWeights";
    const std::string definition =
        tensor.is_float()
            ? array("float", name,
                    each_to_cpp(tensor.floats(), [](float one) { return to_cpp(one); }))
            : array(fmt::format("std::{}_t", name_of(tensor.type)), name,
                    each_to_cpp(tensor.integers(),
                                [](std::int64_t one) { return std::to_string(one); }));
    text_ += fmt::format("alignas(4) {}{}", section_of_(definition), definition);
    return name;
  }

  /// A bias shares its weights'.
  std::string scales(const Floats& channels) {
    if (channels.empty()) return "nullptr";
    const auto [entry, is_new] =
        scales_.emplace(channels, fmt::format("kScales{}", scales_.size()));
    if (is_new)
      text_ += array("::kilonet::Scale", entry->second, each_to_cpp(channels, scale_to_cpp));
    return entry->second;
  }

  std::string tensors(const std::string& name, const std::vector<OpenTensor>& list) {
    return span("::kilonet::TensorRef", name, each_to_cpp(list, [this](const OpenTensor& open) {
                  const Tensor& tensor = open.tensor;
                  const std::string data = values(tensor);
                  return fmt::format(
                      "{{{}, ::kilonet::Element::k{}, {}, {{{}}}, {{{}}}, {}, {}, {}, {}}}", data,
                      to_cpp(tensor.type), tensor.rank(), to_cpp(tensor.shape),
                      to_cpp(open.strides), tensor.zero_point(), scale_to_cpp(open.factor),
                      scales(open.channel_scales), tensor.scaling.axis);
                }));
  }

  const SectionOf& section_of_;
  std::string text_;
  std::map<Floats, std::string> scales_;
};

}  // namespace

std::string open_layer(const Step& step, const SectionOf& section_of) {
  return OfferWriter(section_of).write(step);
}

}  // namespace kilonet::compiler
