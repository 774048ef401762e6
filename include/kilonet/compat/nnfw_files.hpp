// The files of a session: its model, its checkpoints and what it exports.
#pragma once

#include <cstdio>
#include <cstring>

#include "kilonet/compat/circle_copy.hpp"
#include "kilonet/compat/nnfw_checkpoint.hpp"
#include "kilonet/train/checkpoint.hpp"
#include "kilonet/train/file_storage.hpp"

namespace kilonet::detail {

class OpenFile {
 public:
  OpenFile() noexcept = default;
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(); }

  bool open(const char* path, const char* mode) noexcept {
    close();
    file_ = std::fopen(path, mode);
    return file_ != nullptr;
  }

  bool close() noexcept {
    const bool is_closed = file_ == nullptr || std::fclose(file_) == 0;
    file_ = nullptr;
    return is_closed;
  }

  std::FILE* get() const noexcept { return file_; }

 private:
  std::FILE* file_ = nullptr;
};

inline constexpr NnfwFault kCannotWrite = "the file cannot be written";

/// `write` makes a file beside `path`, which then takes its place. A fault leaves the old one.
template <typename Write>
NnfwFault replace_file(const char* path, Write write) noexcept {
  constexpr std::size_t kLongestPath = 1023;
  constexpr char kEnding[] = ".part";
  char beside[kLongestPath + sizeof kEnding];
  const std::size_t length = std::strlen(path);
  if (length == 0 || length > kLongestPath) return "the path is empty, or over 1023 bytes";
  std::memcpy(beside, path, length + 1);
  std::memcpy(beside + length, kEnding, sizeof kEnding);
  std::remove(beside);
  NnfwFault fault = write(beside);
  if (fault == nullptr && std::rename(beside, path) != 0) fault = kCannotWrite;
  if (fault != nullptr) std::remove(beside);
  return fault;
}

inline constexpr NnfwFault kFileChanged = "the model's file has changed since it was loaded";

inline NnfwFault export_model(const NnfwModel& model, std::FILE* loaded, const float* weights,
                              const char* path) noexcept {
  CircleFile circle(loaded);
  if (!model.is_in(circle)) return kFileChanged;
  return replace_file(path, [&](const char* beside) -> NnfwFault {
    OpenFile to;
    if (!to.open(beside, "wb")) return kCannotWrite;
    CircleCopy copy(circle, model.tensors, to.get());
    if (!copy.is_possible())
      return "a trained tensor shares its buffer; convert the model without buffer offsets";
    const bool is_written =
        copy.write([&](std::size_t i) { model.write_tensor(i, weights, to.get()); });
    return is_written && flush_to_disk(to.get()) && to.close() ? nullptr : kCannotWrite;
  });
}

inline NnfwFault export_checkpoint(const Learnt& learnt, const char* path) noexcept {
  return replace_file(path, [&](const char* beside) -> NnfwFault {
    FileStorage storage(beside);
    return save_checkpoint(storage, learnt) == Status::kOk ? nullptr : kCannotWrite;
  });
}

/// The one fault of import_checkpoint() after which the weights are of no use.
inline constexpr char kHalfRead[] = "the checkpoint failed while it was read; load the model again";

/// Of Kilonet's or of onert-micro's. Each is checked in full before anything changes.
inline NnfwFault import_checkpoint(const NnfwModel& model, std::FILE* loaded, const Learnt& learnt,
                                   const char* path) noexcept {
  OpenFile file;
  if (!file.open(path, "rb")) return "the checkpoint cannot be opened";
  CircleFile circle(loaded);
  if (OnertCheckpoint checkpoint(file.get(), circle, model); checkpoint.is_one()) {
    if (!model.is_in(circle)) return kFileChanged;
    if (const NnfwFault fault = checkpoint.check()) return fault;
    return checkpoint.read(learnt) ? nullptr : kHalfRead;
  }
  file.close();
  FileStorage storage(path);
  const FoundCheckpoint found = own_checkpoint(storage, learnt);
  if (found.status != Status::kOk) return to_string(found.status);
  if (!read_checkpoint(storage, found, learnt)) return kHalfRead;
  learnt.drop_batch();
  return nullptr;
}

}  // namespace kilonet::detail
