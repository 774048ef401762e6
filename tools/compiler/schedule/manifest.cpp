#include "schedule/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/cpp_text.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

class ManifestWriter {
 public:
  void add(ManifestEntry entry, const Constants& constants) {
    const std::string bytes = constants.fields.empty() ? "" : constants.image.bytes();
    entry.fields = constants.description();
    add(std::move(entry), bytes, constants.image.alignment());
  }

  void add(ManifestEntry entry, const std::string& bytes, int alignment) {
    entry.size = static_cast<int>(bytes.size());
    if (entry.size > 0) entry.offset = image_.append(bytes, alignment);
    entries_.push_back(std::move(entry));
  }

  Manifest finish() {
    return {std::move(entries_), image_.size() == 0 ? braced({}).bytes : image_.bytes()};
  }

 private:
  std::vector<ManifestEntry> entries_;
  Image image_;
};

std::string ports_signature(const Program& program) {
  std::vector<std::string> types;
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports) {
      types.push_back(tensor_type(port.tensor, port.tensor.shape));
      if (const auto& table = port.conversions)
        types.back() +=
            fmt::format(" with {} scales, {} apart", table->entries.size(), table->stride);
    }
  }
  return fmt::format("ports {}; {}", fmt::join(types, ", "), program.results);
}

}  // namespace

std::string ManifestEntry::text() const {
  return fmt::format("{} {} {} {} {} {}\n", node, kernel, signature, fields, offset, size);
}

std::uint64_t Manifest::structure_hash() const {
  std::string text;
  for (const ManifestEntry& entry : entries) text += entry.text();
  return hash_of(text);
}

std::vector<const Step*> members_of(const Program& program) {
  std::vector<const Step*> steps = layers_of(program);
  if (program.options.updatable)
    std::stable_sort(steps.begin(), steps.end(),
                     [](auto* a, auto* b) { return a->node < b->node; });
  return steps;
}

Manifest manifest_of(const Program& program) {
  ManifestWriter writer;
  for (const Step* step : members_of(program)) {
    const Layer& layer = step->layer;
    // The plan adds copies as it needs them.
    if (step->node < 0 && layer.constants.fields.empty()) continue;
    ManifestEntry entry = {step->node, step->source, layer.kernel, step->signature};
    if (step->repeats) entry.signature += " as " + step->identifier;
    writer.add(std::move(entry), step->repeats || layer.offer ? Constants() : layer.constants);
  }
  for (const Tensor& stored : program.stored) {
    writer.add({-1, {}, "", "stored " + tensor_type(stored, stored.shape)}, stored.data.value(),
               kStoredAlignment);
  }
  Constants scales;
  if (program.options.updatable) {
    scales.add("port_scales", port_scales(program));
    if (const std::vector<Literal> table = conversions_of(program); !table.empty())
      scales.add("conversions", braced(table));
  }
  writer.add({-1, {}, "", ports_signature(program)}, scales);
  return writer.finish();
}

Literal port_scales(const Program& program) {
  std::vector<Literal> scales;
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports)
      scales.push_back(braced({constant(port.tensor.scale()), constant(port.tensor.zero_point())}));
  }
  return braced(scales);
}

std::vector<Literal> conversions_of(const std::vector<Port>& ports) {
  std::vector<Literal> list;
  for (const Port& port : ports) {
    if (!port.conversions) continue;
    for (const auto [scale, offset] : port.conversions->entries)
      list.push_back(braced({constant(scale), constant(offset)}));
  }
  return list;
}

std::vector<Literal> conversions_of(const Program& program) {
  std::vector<Port> ports = program.inputs;
  ports.insert(ports.end(), program.outputs.begin(), program.outputs.end());
  return conversions_of(ports);
}

}  // namespace kilonet::compiler
