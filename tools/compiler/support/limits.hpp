// What a file may ask of the compiler. Each limit lies far above what a microcontroller can run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kilonet::compiler {

inline constexpr std::size_t kMebibyte = 1 << 20;

/// Of a model with the files beside it, and of a member of its archive when unpacked.
inline constexpr std::size_t kMostModelBytes = 128 * kMebibyte;
/// Of a Keras model's configuration, and of a line of a text file.
inline constexpr std::size_t kMostTextBytes = 16 * kMebibyte;
/// Of any other file that is read whole, and of an array in an archive of samples.
inline constexpr std::size_t kMostFileBytes = 4096 * kMebibyte;

/// Of one tensor. It leaves room in an int for its bytes and those of its workspace.
inline constexpr std::int64_t kMostElements = 1 << 24;
/// Bounds the depth of the library's templates.
inline constexpr int kHighestRank = 16;

/// Of layers, and of tensors. Those of a loop count once for each round.
inline constexpr std::int64_t kMostLayers = 300'000;
inline constexpr int kMostLoopRounds = 4096;
/// Of models, branches, loops and functions within each other.
inline constexpr int kDeepestNesting = 32;
inline constexpr int kDeepestJson = 256;

/// The values of all constants that are read, unpacked or folded: so many, and more for each byte
/// of the file. So a small file cannot ask for much.
inline constexpr std::int64_t kFreeValues = 1 << 23;
inline constexpr std::int64_t kValuesPerFileByte = 8;

/// Counts what one model asks for in all. Each function refuses what passes a limit, so it is
/// called before the work.
class Budget {
 public:
  void add_file(std::size_t bytes);
  void add_layer();
  void add_tensor();
  void add_values(std::int64_t count);

 private:
  std::size_t file_bytes_ = 0;
  std::int64_t layers_ = 0;
  std::int64_t tensors_ = 0;
  std::int64_t values_ = 0;
};

/// For a reader that is about to enter a model, a branch, a loop or a function at this depth.
void require_shallow(int depth);

}  // namespace kilonet::compiler
