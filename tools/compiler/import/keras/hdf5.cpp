#include "import/keras/hdf5.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// HDF5 reports a failure as a negative result.
template <typename Result>
Result checked(Result result) {
  if (result < 0) refuse("this HDF5 file is cut short or damaged; save or copy the model again");
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

hid_t open(const std::string& bytes) {
  H5Eset_auto(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);
  H5Lunregister(H5L_TYPE_EXTERNAL);
  return checked(H5LTopen_file_image(const_cast<char*>(bytes.data()), bytes.size(), 0));
}

Shape shape_of(hid_t space) {
  std::vector<hsize_t> sizes(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  return to_ints({sizes.begin(), sizes.end()});
}

}  // namespace

Hdf5File::Hdf5File(const std::string& bytes, Budget& budget)
    : file_(open(bytes)), budget_(budget) {}

Hdf5File::~Hdf5File() { H5Fclose(file_); }

bool Hdf5File::has(const std::string& path) const {
  return H5LTpath_valid(file_, path.c_str(), true) > 0;
}

Tensor Hdf5File::floats(const std::string& path) const {
  const Handle set(H5Dopen(file_, path.c_str(), H5P_DEFAULT));
  const Handle storage(H5Dget_create_plist(set));
  if (H5Pget_external_count(storage) != 0 || H5Pget_layout(storage) == H5D_VIRTUAL) {
    refuse("its weights lie in another file; save the model as one file");
  }
  Tensor tensor = {path, ElementType::kFloat32, shape_of(Handle(H5Dget_space(set))), {}, {}};
  budget_.add_values(tensor.size());
  Floats values(tensor.size());
  checked(H5Dread(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  tensor.set_floats(values);
  return tensor;
}

std::vector<std::string> Hdf5File::strings(const std::string& path,
                                           const std::string& attribute) const {
  if (H5Aexists_by_name(file_, path.c_str(), attribute.c_str(), H5P_DEFAULT) <= 0) return {};
  const Handle handle(
      H5Aopen_by_name(file_, path.c_str(), attribute.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  const Handle type(H5Aget_type(handle));
  const int count = size_of(shape_of(Handle(H5Aget_space(handle))));
  if (H5Tget_class(type) != H5T_STRING || count == 0) return {};

  budget_.add_values(count);
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    checked(H5Aread(handle, type, pointers.data()));
    for (char* const text : pointers) {
      texts.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
  } else {
    const int width = to_int(static_cast<std::int64_t>(H5Tget_size(type)));
    budget_.add_values(size_of({count, width}));
    std::string padded(size_of({count, width}), '\0');
    checked(H5Aread(handle, type, padded.data()));
    for (int i = 0; i < count; ++i)
      texts.emplace_back(&padded[i * width], strnlen(&padded[i * width], width));
  }
  return texts;
}

}  // namespace kilonet::compiler
