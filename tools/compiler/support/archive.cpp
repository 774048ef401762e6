#include "support/archive.hpp"

#include <zip.h>

#include "support/process.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

[[noreturn]] void refuse_damaged(const std::string& member) {
  refuse("its {} is damaged; save or copy it again", literal(member));
}

}  // namespace

Archive::Archive(zip* archive) : archive_(archive, zip_discard) {
  if (archive == nullptr) refuse("this archive is cut short or damaged; save or copy it again");
}

Archive::Archive(const Path& path) : Archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr)) {}

Archive Archive::in_memory(const std::string& bytes) {
  zip_source_t* const source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  zip_t* const archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) zip_source_free(source);
  return Archive(archive);
}

std::string Archive::of(const std::vector<File>& files) {
  constexpr zip_uint16_t kFirstDosDate = (1 << 5) | 1;
  const TemporaryFolder folder;
  const Path path = folder.path() / "archive";
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
  bool is_written = archive != nullptr;
  for (std::size_t i = 0; is_written && i < files.size(); ++i) {
    zip_source_t* const source =
        zip_source_buffer(archive, files[i].bytes.data(), files[i].bytes.size(), 0);
    std::string name;
    for (const char c : files[i].path.native()) name += c == '\0' ? "\\0" : std::string(1, c);
    is_written = zip_file_add(archive, name.c_str(), source, 0) >= 0 &&
                 zip_file_set_dostime(archive, i, 0, kFirstDosDate, 0) == 0;
  }
  if (!is_written || zip_close(archive) != 0)
    refuse("cannot write an archive in {}: {}; {}", folder.path().string(),
           archive == nullptr ? "it does not open" : zip_strerror(archive), kTemporaryRemedy);
  return read_file(path);
}

std::map<std::string, std::uint64_t> Archive::members() const {
  std::map<std::string, std::uint64_t> sizes;
  zip_stat_t entry;
  for (zip_uint64_t index = 0; zip_stat_index(archive_.get(), index, 0, &entry) == 0; ++index)
    sizes[entry.name] = entry.size;
  return sizes;
}

std::size_t Archive::size_of(const std::string& name, std::size_t most_bytes) const {
  zip_stat_t entry;
  if (zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0) refuse_damaged(name);
  if (entry.size > most_bytes) {
    refuse("its {} unpacks to over {} MiB; use a smaller one", literal(name),
           most_bytes / kMebibyte);
  }
  return entry.size;
}

std::string Archive::read(const std::string& name, std::size_t most_bytes) const {
  return open(name, most_bytes)(size_of(name, most_bytes) + 1);
}

ByteSource Archive::open(const std::string& name, std::size_t most_bytes) const {
  const auto close = [archive = archive_](zip_file_t* file) {
    if (file != nullptr) zip_fclose(file);
  };
  const std::shared_ptr<zip_file_t> member(zip_fopen(archive_.get(), name.c_str(), 0), close);
  return [member, name, left = size_of(name, most_bytes)](std::size_t count) mutable {
    std::string bytes(count, '\0');
    for (std::size_t done = 0; done < bytes.size();) {
      const zip_int64_t read = member ? zip_fread(member.get(), &bytes[done], count - done) : -1;
      if (read < 0 || static_cast<std::size_t>(read) > left) refuse_damaged(name);
      if (read == 0) bytes.resize(done);
      done += read;
      left -= read;
    }
    return bytes;
  };
}

}  // namespace kilonet::compiler
