#include "support/files.hpp"

#include <uv.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <list>
#include <memory>
#include <utility>

#include "support/interrupts.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

namespace fs = std::filesystem;

/// A file's new content, waiting beside it.
class Draft {
 public:
  explicit Draft(const Path& path)
      : shown_(path),
        target_(fs::weakly_canonical(path)),
        draft_(fmt::format("{}.{}.part", target_.string(), uv_os_getpid())) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove(draft_, ignored);
  }

  void write(const std::string& bytes) const {
    const bool exists = fs::exists(target_);
    if (exists && !fs::is_regular_file(target_)) {
      refuse("{}: cannot write there: it is not a plain file; name a file", shown_.string());
    }
    std::ofstream stream(draft_, std::ios::binary);
    stream << bytes;
    stream.close();
    if (!stream) refuse("{}: cannot write it: {}", shown_.string(), std::strerror(errno));
    if (exists) fs::permissions(draft_, fs::status(target_).permissions());
  }

  void commit() const { fs::rename(draft_, target_); }

 private:
  Path shown_;
  Path target_;
  Path draft_;
};

std::ifstream open_stream(const Path& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) refuse("cannot read it: {}", std::strerror(errno));
  if (fs::is_directory(path)) refuse("this is a folder; name a file");
  return stream;
}

}  // namespace

std::string read_file(const Path& path, std::size_t most_bytes) {
  const auto require_fit = [&](std::size_t size) {
    if (size > most_bytes) refuse("it is over {} MiB; use a smaller one", most_bytes / kMebibyte);
  };
  const ByteSource source = open_file(path);
  const std::size_t known = fs::is_regular_file(path) ? fs::file_size(path) : 0;
  require_fit(known);
  std::string bytes = source(known);
  for (std::string piece; !(piece = source(1 << 16)).empty(); bytes += piece)
    require_fit(bytes.size() + piece.size());
  return bytes;
}

ByteSource open_file(const Path& path) {
  return [stream = std::make_shared<std::ifstream>(open_stream(path))](std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(stream->read(bytes.data(), static_cast<std::streamsize>(count)).gcount());
    if (stream->bad()) refuse("cannot read it: {}", std::strerror(errno));
    return bytes;
  };
}

void write_files(const std::vector<File>& files) {
  const Uninterrupted whole_or_not_at_all;
  std::list<Draft> drafts;
  for (const File& file : files) drafts.emplace_back(file.path).write(file.bytes);
  for (const Draft& draft : drafts) draft.commit();
}

void write_files_and_folders(const std::vector<File>& files) {
  const Uninterrupted whole_or_not_at_all;
  std::vector<Path> made;
  std::error_code error;
  try {
    for (const File& file : files) {
      Path folder;
      for (const Path& part : file.path.parent_path()) {
        if (fs::create_directory(folder /= part, error)) made.push_back(folder);
        if (error) refuse("{}: cannot make this folder: {}", folder.string(), error.message());
      }
    }
    write_files(files);
  } catch (...) {
    for (; !made.empty(); made.pop_back()) fs::remove(made.back(), error);
    throw;
  }
}

}  // namespace kilonet::compiler
