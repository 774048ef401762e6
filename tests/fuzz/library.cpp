// What firmware reads: a checkpoint, a weight file, a .circle file and a checkpoint of onert-micro.
// The first two get the checksum that they need.
#include "graph/tensor.hpp"
#include "kilonet/compat/circle_training.hpp"
#include "kilonet/compat/nnfw_files.hpp"
#include "kilonet/model/weight_file.hpp"
#include "kilonet/train/flash_rows.hpp"
#include "target.hpp"
#include "train/checkpoint.hpp"

namespace kilonet::compiler {
namespace {

using detail::CircleFile;
using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// For reading. `bytes` must outlive it.
Stream stream_of(const std::string& bytes) {
  return {fmemopen(const_cast<char*>(bytes.data()), bytes.size(), "rb"), std::fclose};
}

/// A trainer's memory, with no byte to spare.
struct Room {
  Room(std::size_t count, Optimiser most)
      : values((2 + static_cast<std::size_t>(most)) * count),
        learnt{0, {nullptr, 0}, static_cast<int>(count), most, values.data(), counts, nullptr} {}

  std::vector<float> values;
  detail::TrainCounts counts = {};
  detail::Learnt learnt;
};

bool write_row(std::uintptr_t address, const std::uint32_t* words) {
  std::memcpy(reinterpret_cast<void*>(address), words, kStorageRowBytes);
  return true;
}

/// The trainer is one that the file claims to be of.
void read_as_checkpoint(std::string bytes) {
  struct alignas(kStorageRowBytes) Row {
    char bytes[kStorageRowBytes];
  };
  bytes.resize(detail::round_up(bytes.size() + 1, kStorageRowBytes));
  const auto head = detail::load<detail::CheckpointHead>(bytes.data());
  if (head.magic != detail::CheckpointHead::kMagic) return;
  if (head.bytes >= 4 && head.bytes <= bytes.size()) {
    const std::uint32_t crc = detail::crc32(bytes.data(), head.bytes - 4);
    std::memcpy(&bytes[head.bytes - 4], &crc, sizeof crc);
  }
  unless_refused([&] { checkpoint_in(file_of(bytes), head.model); });

  const auto tensors = elements_of<TrainedTensor>(
      std::string_view(bytes).substr(sizeof head, head.arrays_at() - sizeof head));
  Room room(1 + (head.values - 1) % 4096, static_cast<Optimiser>(head.sequence % 3));
  room.learnt.model = head.model;
  room.learnt.tensors = {tensors.data(), tensors.size()};
  const std::vector<int> stand_ins = axes_between(0, static_cast<int>(tensors.size()));
  room.learnt.stand_ins = stand_ins.data();
  std::vector<Row> flash = elements_of<Row>(bytes + std::string(2 * bytes.size(), '\0'));
  const FlashRows storage(flash.data(), flash.size() * sizeof(Row), write_row);
  const detail::FoundCheckpoint found = detail::own_checkpoint(storage, room.learnt);
  std::uint64_t count = 0;
  for (const TrainedTensor& tensor : tensors) count += tensor.count;
  if (found.status == Status::kOk && count == static_cast<std::uint64_t>(room.learnt.count))
    detail::read_checkpoint(storage, found, room.learnt);
  detail::save_checkpoint(storage, room.learnt);
  detail::erase_checkpoints(storage);
}

void read_as_weights(const std::string& bytes) {
  using Head = detail::WeightFileHead;
  std::vector<char> file(bytes.begin(), bytes.end());
  Head head = {};
  if (file.size() >= sizeof head) {
    head = detail::load<Head>(file.data());
    detail::store(file.data(), 1,
                  detail::crc32(&file[Head::kUncheckedBytes], file.size() - Head::kUncheckedBytes));
  }
  detail::check_weight_file(file.data(), file.size(), head.structure_hash, head.constants_bytes);
}

/// The first few tensors with data, which a trainer might have.
std::vector<std::uint32_t> trainable_in(CircleFile& circle) {
  std::vector<std::uint32_t> tensors;
  for (std::uint32_t i = 0; i < circle.tensors().count && tensors.size() < 3; ++i) {
    if (circle.data_of(i).count >= 4) tensors.push_back(i);
  }
  return tensors;
}

void read_as_circle(const std::string& bytes) {
  const Stream stream = stream_of(bytes);
  CircleFile circle(stream.get());
  const std::vector<std::uint32_t> tensors = trainable_in(circle);
  circle.fingerprint({tensors.data(), tensors.size()});
  detail::circle_training(circle);
  if (!circle.is_sound()) return;
  const Stream copy(std::tmpfile(), std::fclose);
  detail::CircleCopy(circle, {tensors.data(), tensors.size()}, copy.get())
      .write([&](std::size_t /*tensor*/) { std::fputs("data", copy.get()); });
}

void read_as_onerts_checkpoint(const std::string& bytes) {
  static const std::string file = read_file(FIXTURES "/checkpoints/model.tflite");
  if (bytes.rfind("\xAD\x01", 0) != 0) return;
  const Stream stream = stream_of(file);
  CircleFile circle(stream.get());
  const std::vector<std::uint32_t> tensors = trainable_in(circle);
  std::vector<compat::NnfwBinding> bindings;
  std::uint32_t count = 0;
  for (const std::uint32_t tensor : tensors)
    count += bindings.emplace_back(compat::NnfwBinding{count, circle.data_of(tensor).count / 4, 1})
                 .count;
  const compat::NnfwModel model = {
      0, 0, {tensors.data(), tensors.size()}, bindings.data(), {nullptr, 0}, nullptr, {}, {}};
  const Stream given = stream_of(bytes);
  detail::OnertCheckpoint checkpoint(given.get(), circle, model);
  if (checkpoint.check() != nullptr) return;
  for (const Optimiser most : {Optimiser::kSgd, Optimiser::kAdam})
    checkpoint.read(Room(count, most).learnt);
}

}  // namespace

void fuzz(const std::string& bytes) {
  read_as_checkpoint(bytes);
  read_as_weights(bytes);
  read_as_circle(bytes);
  read_as_onerts_checkpoint(bytes);
}

}  // namespace kilonet::compiler
