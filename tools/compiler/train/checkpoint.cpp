#include "train/checkpoint.hpp"

#include "kilonet/train/flash_rows.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

std::optional<Checkpoint> checkpoint_in(const Path& path, std::uint64_t model_hash) {
  return concerning(path, [&]() -> std::optional<Checkpoint> {
    if (!std::filesystem::exists(path)) return std::nullopt;
    std::string bytes = read_file(path);
    bytes.resize(detail::round_up(bytes.size(), kStorageRowBytes));
    const FlashRows rows(bytes.data(), bytes.size(), nullptr);
    const auto [status, offset, head] = detail::newest_checkpoint(rows);
    // Flash is erased to 0 on the PSoC 6, and to 0xff elsewhere.
    const bool is_blank = bytes.find_first_not_of(std::string("\0\xff", 2)) == std::string::npos;
    if (is_blank) return std::nullopt;
    if (status == Status::kNoCheckpoint) refuse("this file is no checkpoint; name another");
    if (status == Status::kOtherVersion)
      refuse("a later Kilonet wrote this checkpoint; use that one");
    if (status != Status::kOk)
      refuse("it holds no whole checkpoint; copy it again, or delete it to start afresh");
    if (head.model != model_hash)
      refuse(
          "this checkpoint is of another model; give the very file, and the --signature, that it "
          "was trained from");
    const std::string_view whole = std::string_view(bytes).substr(offset);
    return Checkpoint{
        elements_of<TrainedTensor>(whole.substr(sizeof head, head.arrays_at() - sizeof head)),
        elements_of<float>(whole.substr(head.arrays_at(), 4 * std::size_t{head.values})),
        head.counts};
  });
}

}  // namespace kilonet::compiler
