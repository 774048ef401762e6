#include "export/flat_prefix.hpp"

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// The old bytes move by a multiple of this.
constexpr std::size_t kFlatAlignment = 16;

}  // namespace

FlatPrefix::FlatPrefix(const std::string& bytes, detail::FlatFile& file)
    : file_(file), padding_(flatbuffers::PaddingBytes(bytes.size(), kFlatAlignment)) {
  builder_.ForceDefaults(true);
  builder_.TrackMinAlign(kFlatAlignment);
  builder_.Pad(padding_);
  builder_.PushBytes(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  end_ = builder_.GetSize();
}

std::vector<FlatPrefix::Object> FlatPrefix::items(detail::FlatFile::Vector tables) const {
  std::vector<Object> objects;
  for (std::uint32_t i = 0; i < tables.count; ++i) objects.push_back(at(file_.item(tables, i)));
  return objects;
}

FlatPrefix::Object FlatPrefix::data(const std::string& bytes) {
  builder_.ForceVectorAlignment(bytes.size(), 1, kFlatAlignment);
  return vector(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

FlatPrefix::Object FlatPrefix::table(std::string_view layout, Fields fields, Position like) {
  for (int slot = 0; slot < file_.slot_count(like); ++slot) {
    const Position field = file_.field(like, slot);
    if (field == 0) continue;
    if (static_cast<std::size_t>(slot) >= layout.size())
      refuse("it has a field that is newer than Kilonet, which cannot be kept; export to .npz");
    std::uint64_t bits = 0;
    if (layout[slot] == 'o') {
      bits = at(file_.child(like, slot)).o;
    } else {
      file_.read(field, &bits, layout[slot] - '0');
    }
    fields.emplace(slot, bits);
  }
  const flatbuffers::uoffset_t start = builder_.StartTable();
  for (const auto& [slot, bits] : fields) {
    const auto field = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
    const char kind = layout.at(slot);
    if (kind == 'o') builder_.AddOffset(field, Object(static_cast<flatbuffers::uoffset_t>(bits)));
    if (kind == '1') builder_.AddElement(field, static_cast<std::uint8_t>(bits), std::uint8_t{0});
    if (kind == '4') builder_.AddElement(field, static_cast<std::uint32_t>(bits), 0U);
    if (kind == '8') builder_.AddElement(field, bits, std::uint64_t{0});
  }
  return {builder_.EndTable(start)};
}

std::string FlatPrefix::finish(Object root, const std::string& identifier) {
  builder_.Finish(root, identifier.c_str());
  return {reinterpret_cast<const char*>(builder_.GetBufferPointer()),
          builder_.GetSize() - padding_};
}

}  // namespace kilonet::compiler
