#include "emit/ml_regression.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kilonet/numeric/real.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kRegressionFolder = "mtb_ml_regression_data";

/// Applications of version 1 may read two elements past a frame.
constexpr std::size_t kSpareBytes = 2 * sizeof(float);

std::string element(float value, const Tensor& input) {
  if (input.is_float()) return raw_bytes(value);
  const Quantisation to = {input.scale(), 0};
  return input.type == ElementType::kInt8
             ? raw_bytes(detail::quantise<Q<std::int8_t, 0>>(value, to))
             : raw_bytes(detail::quantise<Q<std::int16_t, 0>>(value, to));
}

std::string inputs_of(const std::vector<MlFrame>& frames, const Tensor& input) {
  std::string blob;
  for (const MlFrame& frame : frames) {
    for (const float value : frame.input) blob += element(value, input);
  }
  return blob;
}

/// As int32: the count of frames and their size.
std::string counts_of(const std::vector<MlFrame>& frames, const Tensor& input) {
  return raw_bytes(static_cast<std::int32_t>(frames.size())) +
         raw_bytes<std::int32_t>(input.size());
}

/// A one-hot row for each frame, where the first maximum wins. A single output has its class.
template <typename Integer>
std::string classes_of(const std::vector<MlFrame>& frames) {
  std::string blob;
  for (const MlFrame& frame : frames) {
    const Floats& scores = frame.output;
    const auto best = std::max_element(scores.begin(), scores.end());
    for (auto score = scores.begin(); score != scores.end(); ++score)
      blob += raw_bytes<Integer>(score == best && (scores.size() > 1 || *score > 0.5F) ? 1 : 0);
  }
  return blob;
}

std::string outputs_of(const std::vector<MlFrame>& frames) {
  std::string blob;
  for (const MlFrame& frame : frames) {
    for (const float value : frame.output) blob += raw_bytes(value);
  }
  return blob;
}

const Tensor& input_of(const MlVariant& variant) { return variant.program->inputs[0].tensor; }

std::vector<File> version_1_files(const std::string& name, const MlVariants& variants,
                                  const std::vector<MlFrame>& frames) {
  const auto x = [&](const char* kind, const MlVariant& variant) {
    if (!variant.program) return std::string();
    const Tensor& input = input_of(variant);
    const std::string q = input.is_float() ? "" : raw_bytes<std::int32_t>(input.fraction_bits());
    return ml_array_with_length(
        fmt::format("{}_x_data_{}_bin", name, kind),
        counts_of(frames, input) + q + inputs_of(frames, input) + std::string(kSpareBytes, '\0'));
  };
  const auto y = [&](const char* kind) {
    return ml_array_with_length(fmt::format("{}_y_data_{}_bin", name, kind),
                                classes_of<std::int32_t>(frames));
  };
  const auto file = [&](const char* suffix, const std::string& body) {
    return ml_defining_header(Path(kRegressionFolder) / (name + suffix), body);
  };
  const auto& [float32, int16x16, int16x8, int8x8] = variants;
  return {file("_x_data_flt", x("flt", float32)),
          file("_x_data_fixed",
               x("fixed16", int16x16.program ? int16x16 : int16x8) + "\n" + x("fixed8", int8x8)),
          file("_y_data_flt", y("flt")), file("_y_data_fixed", y("fixed"))};
}

/// It starts with an mtb_ml_x_file_header_t.
std::string version_2_x(const std::vector<MlFrame>& frames, const Tensor& input) {
  const std::int32_t type = input.is_float() ? 1 : input.type == ElementType::kInt8 ? 2 : 3;
  const std::int32_t q = input.is_float() ? 0 : input.fraction_bits();
  return raw_bytes(type) + counts_of(frames, input) + raw_bytes(q) + inputs_of(frames, input);
}

/// The output has the type of the input.
std::string version_2_y(const std::vector<MlFrame>& frames, const Tensor& input) {
  return input.is_float()                   ? outputs_of(frames)
         : input.type == ElementType::kInt8 ? classes_of<std::int8_t>(frames)
                                            : classes_of<std::int16_t>(frames);
}

}  // namespace

std::vector<File> ml_regression_files(const std::string& name, const MlVariants& variants,
                                      const std::vector<MlFrame>& frames) {
  std::vector<File> files = version_1_files(name, variants, frames);
  const auto add_version_2 = [&](char letter, char capital, const auto& blob_of) {
    const Path stem = Path(kRegressionFolder) / fmt::format("{}_ifx_{}_data", name, letter);
    const std::string array = fmt::format("{}_{}_data_bin", name, letter);
    const std::vector<File> modules = ml_module_files(stem, variants, [&](std::size_t i) {
      const std::string blob = blob_of(frames, input_of(variants[i]));
      return MlModule{fmt::format("extern const uint8_t {}[];\n#define {}_{}_DATA_BIN_LEN {}\n",
                                  array, name, capital, blob.size()),
                      ml_array(array, blob)};
    });
    files.insert(files.end(), modules.begin(), modules.end());
  };
  add_version_2('x', 'X', version_2_x);
  add_version_2('y', 'Y', version_2_y);
  return files;
}

}  // namespace kilonet::compiler
