#include <algorithm>
#include <cmath>

#include "data/rows.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Holds some rows at a time. For each such batch, a file in column order is read through again.
class ArrayRows {
 public:
  ArrayRows(const std::function<ByteSource()>& open, std::size_t width)
      : open_(open), source_(open()), header_(NpyHeader::read(source_)), width_(width) {}

  std::optional<DataRow> operator()() {
    if (next_ == count()) return std::nullopt;
    if (next_ == end_) read_batch();
    const auto first = batch_.end() - static_cast<std::ptrdiff_t>(end_ - next_);
    DataRow row = {fmt::format("sample {}", next_ / width_),
                   {first, first + static_cast<std::ptrdiff_t>(width_)},
                   {}};
    next_ += width_;
    for (const float value : row.values) {
      if (!std::isfinite(value))
        refuse("{} (the row of that index) holds {}; remove it", row.place,
               std::isnan(value) ? "NaN" : "infinity");
    }
    return row;
  }

 private:
  std::size_t count() const { return header_.bytes / header_.element_bytes; }

  void read_batch() {
    constexpr std::size_t kPiece = 1 << 14;
    const bool scattered = header_.column_major;
    end_ = std::min(count(), next_ + width_ * (1 + (scattered ? 1 << 22 : 0) / width_));
    batch_.resize(end_ - next_);
    if (scattered) NpyHeader::read(source_ = open_());
    const std::size_t last = scattered ? count() : end_;
    for (std::size_t index = scattered ? 0 : next_; index < last;) {
      const std::size_t wanted = std::min(kPiece, last - index) * header_.element_bytes;
      const std::string bytes = source_(wanted);
      if (bytes.size() < wanted)
        refuse("it is cut short in sample {}; save it again", next_ / width_);
      for (std::size_t at = 0; at < wanted; at += header_.element_bytes) {
        const std::size_t place = header_.place_of(index++);
        if (place >= next_ && place < end_) batch_[place - next_] = header_.value_at(&bytes[at]);
      }
    }
    if (last == count() && !source_(1).empty())
      refuse("it holds more than its shape says; save one array to a file");
  }

  std::function<ByteSource()> open_;
  ByteSource source_;
  NpyHeader header_;
  std::size_t width_;
  /// In values.
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  Floats batch_;
};

}  // namespace

RowCursor array_rows(const std::function<ByteSource()>& open, std::size_t width) {
  return ArrayRows(open, width);
}

}  // namespace kilonet::compiler
