// Sample files: .npy, .npz and CSV, as samples, as labels, and as the frames of `kilonet run`.
#include "data/samples.hpp"
#include "data/frames.hpp"
#include "support/archive.hpp"
#include "target.hpp"

namespace kilonet::compiler {
namespace {

Tensor input(const char* name, ElementType type, const Shape& shape) {
  return {name, type, shape, {type == ElementType::kInt8 ? Floats{0.5F} : Floats()}, {}};
}

void read_as_samples(const std::string& path, std::size_t choice) {
  const std::vector<SampleInput> models[] = {
      {{input("x", ElementType::kFloat32, {1, 4}), {}}},
      {{input("x", ElementType::kInt8, {1, 1, 2}), 1, 2}},
      {{input("a", ElementType::kInt64, {}), {}},
       {input("b", ElementType::kFloat32, {1, 1, 3}), 1, 2}}};
  const CsvOptions options[] = {{}, {}, {1, {}}, {-1, 1}, {0, {}}, {3, 0}, {{}, {}, "a"}};
  for (const std::vector<SampleInput>& inputs : models) {
    SampleFiles files = {{path}, choice % 5 == 0 ? path : "", options[choice % std::size(options)]};
    if (choice % 2 == 0) files.paths.resize(inputs.size(), path);
    unless_refused([&] { Samples(files, inputs, {3}).size(); });
  }
}

}  // namespace

void fuzz(const std::string& bytes) {
  read_as_samples(file_of(bytes), bytes.size());
  const Array array = parse_npy(bytes);
  for (const ElementType type : {ElementType::kFloat32, ElementType::kInt8, ElementType::kInt32}) {
    for (const Meaning meaning : {Meaning::kReal, Meaning::kRaw, Meaning::kByType})
      unless_refused([&] { frames_for(input("x", type, {1, 4}), array, meaning); });
  }
  // Mutations of an archive's own bytes seldom get past its checksums.
  read_as_samples(file_of(Archive::of({{"x.npy", bytes}, {"y.npy", bytes}})), 1);
}

}  // namespace kilonet::compiler
