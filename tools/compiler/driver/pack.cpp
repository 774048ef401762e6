#include <algorithm>

#include "driver/recipe.hpp"
#include "driver/verbs.hpp"
#include "kilonet/model/weight_file.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// New names are fine, since exporters number them. A signature's name counts before the tensor's.
void require_same_order(const std::vector<Port>& ports, const std::vector<NameHashes>& deployed) {
  for (std::size_t i = 0; i < std::min(ports.size(), deployed.size()); ++i) {
    for (const std::uint64_t name : name_hashes(ports[i])) {
      const auto has_name = [&](const NameHashes& port) {
        return port[0] == name || port[1] == name;
      };
      if (has_name(deployed[i])) break;
      if (std::none_of(deployed.begin(), deployed.end(), has_name)) continue;
      refuse(
          "{} has another place than in the header; export the inputs and outputs in the same "
          "order",
          literal(ports[i].tensor.name));
    }
  }
}

void require_same_structure(const Manifest& own, const Manifest& deployed) {
  if (own.structure_hash() == deployed.structure_hash()) return;
  const auto differing =
      std::mismatch(own.entries.begin(), own.entries.end(), deployed.entries.begin(),
                    deployed.entries.end(),
                    [](const auto& a, const auto& b) { return a.text() == b.text(); })
          .first;
  if (differing != own.entries.end() && differing->node >= 0) {
    refuse(
        "{} differs from the header's in its shape, formats or weight layout; this model needs a "
        "new header",
        describe(differing->source));
  }
  refuse(
      "its layers, inputs or outputs are not those of the header; this model needs a new header");
}

std::string weight_file(const Manifest& manifest, std::uint64_t model_hash) {
  using Head = detail::WeightFileHead;
  const std::string& constants = manifest.image;
  Head head = {Head::kMagic,
               0,
               Head::kVersion,
               static_cast<std::uint32_t>(constants.size()),
               manifest.structure_hash(),
               model_hash};
  std::string file = std::string(sizeof head, 0) + constants;
  detail::store(file.data(), 0, head);
  head.crc = detail::crc32(reinterpret_cast<const Byte*>(&file[Head::kUncheckedBytes]),
                           file.size() - Head::kUncheckedBytes);
  detail::store(file.data(), 0, head);
  return file;
}

}  // namespace

void pack(const Request& given, Diagnostics& diagnostics) {
  require_distinct(given, {given.output});
  const Recipe recipe = concerning(given.deployed, [&] {
    Recipe read = read_recipe(read_file(given.deployed), given);
    if (read.request.settled && given.calibration.empty())
      refuse("its model was quantised from float; add --calibration DATA");
    if (!read.request.settled && !given.calibration.empty())
      refuse("its model has the numbers of its own file; drop --calibration");
    return read;
  });
  const Imported imported = import_for(recipe.request);
  const Program program = compile_model(imported, recipe.request, diagnostics).program;
  const Manifest manifest = manifest_of(program);
  concerning(given.model, [&] {
    require_same_order(program.inputs, recipe.inputs);
    require_same_order(program.outputs, recipe.outputs);
    require_same_structure(manifest, recipe.manifest);
  });
  write_files({{given.output, weight_file(manifest, imported.options.source_hash)}});
}

}  // namespace kilonet::compiler
