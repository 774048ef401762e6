#include "host/layer_dump.hpp"

#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "emit/step_notes.hpp"

namespace kilonet::compiler {
namespace {

/// A layer's name comes from the model file, so only its letters and digits reach a path.
std::string file_name(std::size_t index, const std::string& layer) {
  constexpr std::size_t kLongest = 60;
  std::string name = fmt::format("{:03}_", index);
  for (const char c : layer.substr(0, kLongest)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      name += c;
    } else if (name.back() != '_') {
      name += '_';
    }
  }
  if (name.back() == '_') name.pop_back();
  return name + ".npy";
}

std::string real_bytes(Tensor tensor, std::string raw) {
  tensor.data = std::move(raw);
  const Floats values = tensor.floats();
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

}  // namespace

std::vector<File> layer_files(const Program& program, const std::string& bytes, std::size_t frames,
                              bool real) {
  std::size_t frame_bytes = 0;
  for (const Step& step : program.steps) frame_bytes += step.output.bytes();
  if (bytes.size() != frames * frame_bytes) throw std::logic_error("the layers have other sizes");

  std::vector<File> files;
  auto list = nlohmann::ordered_json::array();
  std::size_t start = 0;
  for (const Step& step : program.steps) {
    const Tensor& output = step.output;
    Array array = {std::string(name_of(real ? ElementType::kFloat32 : output.type)), {frames}, {}};
    for (const int size : tapped_shape(step)) array.shape.push_back(size);
    for (std::size_t frame = 0; frame < frames; ++frame) {
      const std::string raw = bytes.substr(frame * frame_bytes + start, output.bytes());
      array.bytes += real ? real_bytes(output, raw) : raw;
    }
    start += output.bytes();

    auto sources = nlohmann::ordered_json::array();
    for (const SourceLayer& source : step.sources) sources.push_back(source.name);
    files.push_back({file_name(files.size(), name_of(step)), format_npy(array)});
    list.push_back({{"file", files.back().path.string()},
                    {"sources", sources},
                    {"in_source", is_in_source(step)},
                    {"shape", tapped_shape(step)},
                    {"type", name_of(output.type)},
                    {"scale", output.scale()},
                    {"zero_point", output.zero_point()}});
  }
  files.push_back(
      {"layers.json", list.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"});
  return files;
}

}  // namespace kilonet::compiler
