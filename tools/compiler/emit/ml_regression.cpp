#include "emit/ml_regression.hpp"

#include <fmt/format.h>

#include "kilonet/numeric/real.hpp"

namespace kilonet::compiler {
namespace {

/// Infineon's applications may read two elements past a frame.
constexpr std::size_t kSpareBytes = 2 * sizeof(float);

std::string element(float value, const Tensor& input) {
  if (input.is_float()) return raw_bytes(value);
  const Quantisation to = {input.scale(), 0};
  return input.type == ElementType::kInt8
             ? raw_bytes(detail::quantise<Q<std::int8_t, 0>>(value, to))
             : raw_bytes(detail::quantise<Q<std::int16_t, 0>>(value, to));
}

/// As int32: the count of frames, their size and, unless they are float, their Q. Then the frames.
std::string x_blob(const Tensor& input, const std::vector<MlFrame>& frames) {
  std::string blob =
      raw_bytes(static_cast<std::int32_t>(frames.size())) + raw_bytes<std::int32_t>(input.size());
  if (!input.is_float()) blob += raw_bytes<std::int32_t>(input.fraction_bits());
  for (const MlFrame& frame : frames) {
    for (const float value : frame.input) blob += element(value, input);
  }
  return blob + std::string(kSpareBytes, '\0');
}

/// A one-hot row of int32 for each frame. A single output has the class itself.
std::string y_blob(int classes, const std::vector<MlFrame>& frames) {
  std::string blob;
  for (const MlFrame& frame : frames) {
    for (int i = 0; i < classes; ++i)
      blob += raw_bytes<std::int32_t>((classes == 1 ? 1 : i) == frame.expected_class ? 1 : 0);
  }
  return blob;
}

}  // namespace

std::vector<File> ml_regression_files(const std::string& name, const ByMlFormat<Program>& programs,
                                      const std::vector<MlFrame>& frames) {
  const auto x = [&](const char* kind, compat::MlFormat format) {
    return ml_array(fmt::format("{}_x_data_{}_bin", name, kind),
                    x_blob(programs[static_cast<int>(format)].inputs[0].tensor, frames));
  };
  const auto y = [&](const char* kind) {
    return ml_array(fmt::format("{}_y_data_{}_bin", name, kind),
                    y_blob(programs[0].outputs[0].tensor.size(), frames));
  };
  const auto file = [&](const char* suffix, const std::string& body) {
    const std::string stem = name + suffix;
    return File{Path("mtb_ml_regression_data") / (stem + ".h"), ml_c_header(stem, body)};
  };
  using compat::MlFormat;
  return {file("_x_data_flt", x("flt", MlFormat::kFloat32)),
          file("_x_data_fixed",
               x("fixed16", MlFormat::kInt16x16) + "\n" + x("fixed8", MlFormat::kInt8x8)),
          file("_y_data_flt", y("flt")), file("_y_data_fixed", y("fixed"))};
}

}  // namespace kilonet::compiler
