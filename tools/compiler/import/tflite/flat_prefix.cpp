#include "import/tflite/flat_prefix.hpp"

#include <cstring>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using FlatOffset = flatbuffers::Offset<void>;

/// The old bytes move by a multiple of this, and new numbers start at one.
constexpr std::size_t kFlatAlignment = 16;

}  // namespace

FlatPrefix::FlatPrefix(const std::string& old, const std::string& edited)
    : old_(old), padding_(flatbuffers::PaddingBytes(edited.size(), kFlatAlignment)) {
  writer_.ForceDefaults(true);
  writer_.TrackMinAlign(kFlatAlignment);
  writer_.Pad(padding_);
  writer_.PushBytes(reinterpret_cast<const std::uint8_t*>(edited.data()), edited.size());
  end_ = writer_.GetSize();
}

FlatPrefix::Object FlatPrefix::aligned(const void* values, std::size_t count, std::size_t width) {
  writer_.PreAlign(count * width, kFlatAlignment);
  writer_.PushBytes(static_cast<const std::uint8_t*>(values), count * width);
  return writer_.PushElement(static_cast<flatbuffers::uoffset_t>(count));
}

FlatPrefix::Object FlatPrefix::list(const std::vector<Object>& objects) {
  return writer_.CreateVector(std::vector<FlatOffset>(objects.begin(), objects.end())).o;
}

FlatPrefix::Object FlatPrefix::text(const std::string& letters) {
  return writer_.CreateString(letters).o;
}

void FlatPrefix::add_old_fields(std::string_view layout, const flatbuffers::Table& like,
                                Fields& fields) const {
  flatbuffers::Verifier verifier = verifier_of(old_);
  for (int index = 0; index < field_count(like); ++index) {
    const flatbuffers::voffset_t field = field_at(index);
    if (!like.CheckField(field)) continue;
    if (static_cast<std::size_t>(index) >= layout.size())
      refuse("it has a field that is newer than Kilonet, which cannot be kept; export to .npz");
    std::uint64_t bits = 0;
    if (layout[index] == 'o') {
      require_undamaged(like.VerifyOffset(verifier, field));
      bits = at(like.GetPointer<const void*>(field));
    } else {
      require_undamaged(verifier.VerifyFromPointer(like.GetAddressOf(field), layout[index] - '0'));
      std::memcpy(&bits, like.GetAddressOf(field), layout[index] - '0');
    }
    fields.emplace(field, bits);
  }
}

FlatPrefix::Object FlatPrefix::table(std::string_view layout, Fields fields, const void* like) {
  if (like != nullptr) add_old_fields(layout, as_table(like), fields);
  const flatbuffers::uoffset_t start = writer_.StartTable();
  for (const auto& [field, bits] : fields) {
    const char kind = layout.at((field - field_at(0)) / sizeof field);
    if (kind == 'o') writer_.AddOffset(field, FlatOffset(static_cast<Object>(bits)));
    if (kind == '1') writer_.AddElement(field, static_cast<std::uint8_t>(bits), std::uint8_t{0});
    if (kind == '4') writer_.AddElement(field, static_cast<std::uint32_t>(bits), 0U);
    if (kind == '8') writer_.AddElement(field, bits, std::uint64_t{0});
  }
  return writer_.EndTable(start);
}

std::string FlatPrefix::finish(Object root, const std::string& identifier) {
  writer_.Finish(FlatOffset(root), identifier.c_str());
  return {reinterpret_cast<const char*>(writer_.GetBufferPointer()), writer_.GetSize() - padding_};
}

}  // namespace kilonet::compiler
