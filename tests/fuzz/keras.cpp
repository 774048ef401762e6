// The configuration of a Keras model. An input is JSON: {"fixture": NAME, "config": {...}}. The
// rest of the file is that fixture's, so that no time goes to faults of HDF5's and libzip's own.
#include <hdf5.h>
#include <hdf5_hl.h>
#include <zip.h>

#include <nlohmann/json.hpp>

#include "import/formats.hpp"
#include "model.hpp"

namespace kilonet::compiler {
namespace {

using Json = nlohmann::json;

void put_in_archive(const Path& path, const std::string& config) {
  zip_t* const archive = zip_open(path.c_str(), 0, nullptr);
  zip_source_t* const source = zip_source_buffer(archive, config.data(), config.size(), 0);
  const zip_int64_t index = zip_file_add(archive, "config.json", source, ZIP_FL_OVERWRITE);
  zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  if (zip_close(archive) != 0) throw std::logic_error("cannot write the archive");
}

void put_in_hdf5(const Path& path, const std::string& config) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  if (H5LTset_attribute_string(file, "/", "model_config", config.c_str()) < 0)
    throw std::logic_error("cannot write the HDF5 file");
  H5Fclose(file);
}

/// Discarded, if it is no JSON or nests too deep to be copied.
Json parsed(const std::string& text) {
  const auto if_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < 2 * kDeepestJson;
  };
  return Json::parse(text, if_shallow, false);
}

struct Slot {
  Json* parent;
  std::string key;
  Json* value;
};

/// Leaves out the settings that only training has, which are most of a file.
void list_slots(Json& parent, std::vector<Slot>& slots) {
  if (!parent.is_structured()) return;
  for (const auto& item : parent.items()) {
    if (item.key().find("izer") != std::string::npos || item.key() == "module" ||
        item.key().find("_constraint") != std::string::npos)
      continue;
    slots.push_back({&parent, item.key(), &item.value()});
    list_slots(item.value(), slots);
  }
}

Json other_value(const Slot& slot, const std::vector<Slot>& slots, Dice& dice) {
  const Json& value = *slot.value;
  if (dice.below(8) == 0) return *slots[dice.below(slots.size())].value;
  if (value.is_boolean()) return !value.get<bool>();
  if (value.is_number_float()) return dice.real();
  if (value.is_number() || value.is_null()) return dice.integer();
  if (slot.key == "class_name" && dice.below(2) == 0) {
    static const std::vector<SupportedOperator> operators = supported_operators();
    return operators[dice.below(operators.size())].name;
  }
  while (true) {
    const Slot& other = slots[dice.below(slots.size())];
    if (other.key == slot.key) return *other.value;
  }
}

void change(const Slot& slot, const std::vector<Slot>& slots, Dice& dice) {
  Json& parent = *slot.parent;
  if (dice.below(6) == 0) {
    if (parent.is_object()) parent.erase(slot.key);
    if (parent.is_array()) parent.erase(std::stoul(slot.key));
  } else if (parent.is_array() && dice.below(6) == 0) {
    parent.push_back(other_value(slot, slots, dice));
  } else {
    *slot.value = other_value(slot, slots, dice);
  }
}

}  // namespace

void fuzz(const std::string& bytes) {
  Json input = parsed(bytes);
  if (!input.is_object() || !input["fixture"].is_string()) return;
  const std::string name = input["fixture"];
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos ||
      name.size() > 100)
    return;
  for (const bool is_archive : {true, false}) {
    const Path fixture =
        Path(FIXTURES) / "models" / name / (is_archive ? "model.keras" : "model.h5");
    if (!std::filesystem::exists(fixture)) continue;
    const Path path = file_of(read_file(fixture));
    const std::string config = input["config"].dump();
    if (!is_archive && config.size() > 60'000) return;  // An attribute holds under 64 KiB.
    (is_archive ? put_in_archive : put_in_hdf5)(path, config);
    compile_file(path, is_archive ? import_keras_archive : import_keras_h5);
  }
}

}  // namespace kilonet::compiler

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  using namespace kilonet::compiler;
  Dice dice(seed);
  Json input = parsed({data, data + size});
  std::vector<Slot> slots;
  if (dice.below(16) != 0 && input.is_object()) list_slots(input["config"], slots);
  if (slots.empty()) return LLVMFuzzerMutate(data, size, most);
  change(slots[dice.below(slots.size())], slots, dice);
  return put_mutant(input.dump(), data, size, most);
}
