#include "export/learnt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "data/npy.hpp"
#include "support/archive.hpp"
#include "support/refusal.hpp"
#include "train/options.hpp"

namespace kilonet::compiler {

std::vector<LearntTensor> learnt_tensors(const Parameters& parameters,
                                         const Checkpoint& checkpoint) {
  const auto is_same = [](const Parameter& own, const TrainedTensor& other) {
    const auto [layer, role, count] = own.entry();
    return layer == other.layer && role == other.role && count == other.count;
  };
  const Floats& weights = checkpoint.weights;
  if (!std::equal(parameters.all().begin(), parameters.all().end(), checkpoint.tensors.begin(),
                  checkpoint.tensors.end(), is_same) ||
      static_cast<int>(weights.size()) != parameters.value_count())
    refuse("its tensors are not the model's; give the --input-shape that it was trained with");
  if (!std::all_of(weights.begin(), weights.end(), [](float x) { return std::isfinite(x); }))
    refuse("one of its weights is not finite; train again at a lower rate");

  std::vector<LearntTensor> tensors;
  std::map<const Tensor*, std::size_t> places;
  for (const Parameter& parameter : parameters.all()) {
    Tensor tensor = parameter.tensor;
    if (!tensor.origin)
      tensor.mark_as_stored(
          fmt::format("{}/{}", parameter.layer.name, spelling_of(parameter.role, kRoles).option));
    const Origin& origin = *tensor.origin;
    const auto [place, is_new] = places.emplace(
        parameter.tensor.origin ? origin.stored.get() : &parameter.tensor, tensors.size());
    if (is_new) {
      // An integer bias has the scale of its sum, which its tensor does not know.
      const Tensor& stored = *origin.stored;
      tensors.push_back({stored, origin.index, parameter.layer, parameter.role,
                         stored.is_index() ? Floats(stored.size()) : stored.floats()});
    }
    for (int i = 0; i < tensor.size(); ++i)
      tensors[place->second].values[origin.elements[i]] = weights[parameter.offset + i];
  }
  return tensors;
}

std::string npz_of(const std::vector<LearntTensor>& tensors) {
  std::vector<File> members;
  std::set<std::string> names;
  for (const LearntTensor& tensor : tensors) {
    std::string name = tensor.stored.name;
    while (name.empty() || !names.insert(name).second) name += fmt::format("#{}", members.size());
    Tensor real;
    real.set_floats(tensor.values);
    const Shape& shape = tensor.stored.shape;
    members.push_back(
        {name + ".npy", format_npy({"float32", {shape.begin(), shape.end()}, real.data.value()})});
  }
  return Archive::of(members);
}

}  // namespace kilonet::compiler
