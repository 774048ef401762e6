#include "import/flat_prefix.hpp"

#include <flatbuffers/flatbuffers.h>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using FlatOffset = flatbuffers::Offset<void>;

/// The old bytes move by a multiple of this, and new numbers start at one.
constexpr std::size_t kFlatAlignment = 16;

}  // namespace

struct FlatPrefix::Writer : flatbuffers::FlatBufferBuilder {};

FlatPrefix::FlatPrefix(const std::string& bytes, detail::FlatFile& file)
    : file_(file),
      writer_(std::make_unique<Writer>()),
      padding_(flatbuffers::PaddingBytes(bytes.size(), kFlatAlignment)) {
  writer_->ForceDefaults(true);
  writer_->TrackMinAlign(kFlatAlignment);
  writer_->Pad(padding_);
  writer_->PushBytes(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  end_ = writer_->GetSize();
}

FlatPrefix::~FlatPrefix() = default;

std::vector<FlatPrefix::Object> FlatPrefix::items(detail::FlatFile::Vector tables) const {
  std::vector<Object> objects;
  for (std::uint32_t i = 0; i < tables.count; ++i) objects.push_back(at(file_.item(tables, i)));
  return objects;
}

FlatPrefix::Object FlatPrefix::aligned(const void* values, std::size_t count, std::size_t width) {
  writer_->PreAlign(count * width, kFlatAlignment);
  writer_->PushBytes(static_cast<const std::uint8_t*>(values), count * width);
  return writer_->PushElement(static_cast<flatbuffers::uoffset_t>(count));
}

FlatPrefix::Object FlatPrefix::list(const std::vector<Object>& objects) {
  return writer_->CreateVector(std::vector<FlatOffset>(objects.begin(), objects.end())).o;
}

FlatPrefix::Object FlatPrefix::text(const std::string& letters) {
  return writer_->CreateString(letters).o;
}

FlatPrefix::Object FlatPrefix::table(std::string_view layout, Fields fields, Position like) {
  for (int slot = 0; slot < file_.slot_count(like); ++slot) {
    const Position field = file_.field(like, slot);
    if (field == 0) continue;
    if (static_cast<std::size_t>(slot) >= layout.size())
      refuse("it has a field that is newer than Kilonet, which cannot be kept; export to .npz");
    std::uint64_t bits = 0;
    if (layout[slot] == 'o') {
      bits = at(file_.child(like, slot));
    } else {
      file_.read(field, &bits, layout[slot] - '0');
    }
    fields.emplace(slot, bits);
  }
  const flatbuffers::uoffset_t start = writer_->StartTable();
  for (const auto& [slot, bits] : fields) {
    const auto field = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot));
    const char kind = layout.at(slot);
    if (kind == 'o') writer_->AddOffset(field, FlatOffset(static_cast<Object>(bits)));
    if (kind == '1') writer_->AddElement(field, static_cast<std::uint8_t>(bits), std::uint8_t{0});
    if (kind == '4') writer_->AddElement(field, static_cast<std::uint32_t>(bits), 0U);
    if (kind == '8') writer_->AddElement(field, bits, std::uint64_t{0});
  }
  return writer_->EndTable(start);
}

std::string FlatPrefix::finish(Object root, const std::string& identifier) {
  writer_->Finish(FlatOffset(root), identifier.c_str());
  return {reinterpret_cast<const char*>(writer_->GetBufferPointer()),
          writer_->GetSize() - padding_};
}

}  // namespace kilonet::compiler
