#include "support/limits.hpp"

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

void require_few(std::int64_t count, const char* things) {
  if (count <= kMostLayers) return;
  refuse_all("the model has over {} {}, if each round of a loop counts; use a smaller one",
             with_commas(kMostLayers), things);
}

}  // namespace

void Budget::add_file(std::size_t bytes) {
  file_bytes_ += bytes;
  if (file_bytes_ > kMostModelBytes)
    refuse_all("the model is over {} MiB; use a smaller one", kMostModelBytes / kMebibyte);
}

void Budget::add_layer() { require_few(++layers_, "layers"); }

void Budget::add_tensor() { require_few(++tensors_, "tensors"); }

void Budget::add_values(std::int64_t count) {
  const auto bytes = static_cast<std::int64_t>(file_bytes_);
  const std::int64_t most = kFreeValues + kValuesPerFileByte * bytes;
  values_ += count;
  if (values_ <= most) return;
  refuse_all(
      "the model's constants take over {} values to work out, the limit for a file of {} bytes; "
      "use a smaller model, or fold them when it is exported",
      with_commas(most), with_commas(bytes));
}

void require_shallow(int depth) {
  if (depth <= kDeepestNesting) return;
  refuse_all("it nests over {} deep, or contains itself; export a flatter model", kDeepestNesting);
}

}  // namespace kilonet::compiler
