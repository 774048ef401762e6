#include "kernels/literal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "kernels/cpp_text.hpp"

namespace kilonet::compiler {
namespace {

std::string bytes_at(const void* value, std::size_t count) {
  return {static_cast<const char*>(value), count};
}

}  // namespace

int Image::append(const std::string& bytes, int alignment) {
  if (bytes.empty()) return static_cast<int>(bytes_.size());
  bytes_.resize(detail::divide_up<std::size_t>(bytes_.size(), alignment) * alignment);
  bytes_ += bytes;
  alignment_ = std::max(alignment_, alignment);
  return static_cast<int>(bytes_.size() - bytes.size());
}

int Image::size() const {
  return detail::divide_up(static_cast<int>(bytes_.size()), alignment_) * alignment_;
}

std::string Image::bytes() const { return bytes_ + std::string(size() - bytes_.size(), '\0'); }

Literal braced(const std::vector<Literal>& members) {
  std::vector<std::string> texts;
  Image image;
  for (const Literal& member : members) {
    texts.push_back(std::get<std::string>(member.text));
    image.append(member.bytes, member.alignment);
  }
  return {fmt::format("{{{}}}", fmt::join(texts, ", ")),
          members.empty() ? std::string(1, '\0') : image.bytes(), image.alignment()};
}

Literal constant(std::int32_t value, ElementType type) {
  return {std::to_string(value), bytes_at(&value, bytes_of(type)), bytes_of(type)};
}

Literal constant(float value) {
  const float finite = std::clamp(value, -FLT_MAX, FLT_MAX);
  return {to_cpp(value), bytes_at(&finite, 4), 4};
}

Literal constant(Multiplier multiplier) {
  return braced({constant(multiplier.mantissa), constant(multiplier.exponent)});
}

Literal constant(Rescale rescale) {
  return braced({constant(rescale.multiplier), constant(rescale.zero_point)});
}

Literal constant(Bounds<std::int32_t> bounds, ElementType type) {
  return braced({constant(bounds.low, type), constant(bounds.high, type)});
}

/// The text leaves out the ends that have their default.
Literal constant(Activation bounds) {
  Literal both = braced({constant(bounds.low), constant(bounds.high)});
  if (bounds.high == INFINITY) both.text = "{" + (bounds.is_none() ? "" : to_cpp(bounds.low)) + "}";
  return both;
}

Literal constant(const std::vector<std::int32_t>& table, ElementType type) {
  std::vector<std::string> texts;
  std::string bytes;
  for (const std::int32_t value : table) {
    texts.push_back(std::to_string(value));
    bytes += bytes_at(&value, bytes_of(type));
  }
  return {texts, bytes, bytes_of(type)};
}

Literal constant(const std::vector<Word>& words) {
  std::vector<std::string> texts;
  texts.reserve(words.size());
  for (const Word word : words) texts.push_back(fmt::format("{:#010x}", word));
  return {texts, bytes_at(words.data(), 4 * words.size()), 4};
}

}  // namespace kilonet::compiler
