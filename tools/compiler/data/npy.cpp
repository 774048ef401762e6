#include "data/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>

#include "graph/tensor.hpp"
#include "kilonet/tensor/memory.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr const char* kDamaged = "this .npy file is cut short or damaged; save it again";

/// What follows `key` in the header, which is a Python dictionary with no spaces.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(fmt::format("'{}':", key));
  return at == std::string_view::npos ? "" : header.substr(at + key.size() + 3);
}

/// The byte order, the kind and the width, as "<f4".
std::string_view code_in(std::string_view header) {
  constexpr std::string_view kTypes = "b1'i1'i2'i4'i8'u1'u2'u4'u8'f2'f4'f8'";
  const std::string_view value = value_of(header, "descr");
  if (value.size() < 5 || value[0] != '\'' || value.find_first_of("<>|=") != 1 ||
      value[4] != '\'' || kTypes.find(value.substr(2, 3)) == std::string_view::npos)
    refuse("it does not hold plain numbers; save an array of float32 or int8");
  return value.substr(1, 3);
}

bool is_column_major(std::string_view header) {
  const std::string_view value = value_of(header, "fortran_order");
  if (value.substr(0, 4) != "True" && value.substr(0, 5) != "False") throw Refusal(kDamaged);
  return value[0] == 'T';
}

/// Python 2 wrote an L after each size.
std::vector<std::size_t> shape_in(std::string_view header) {
  constexpr std::size_t kNumpysHighestRank = 64;
  const std::string_view value = value_of(header, "shape");
  if (value.substr(0, 1) != "(" || value.find(')') == std::string_view::npos)
    throw Refusal(kDamaged);
  std::vector<std::size_t> shape;
  const char* const end = value.data() + value.find(')');
  for (const char* next = value.data() + 1; next != end;) {
    const auto [stop, error] = std::from_chars(next, end, shape.emplace_back());
    if (error != std::errc() || shape.size() > kNumpysHighestRank) throw Refusal(kDamaged);
    next = std::find_if(stop, end, [](char c) { return c != 'L' && c != ','; });
  }
  return shape;
}

}  // namespace

NpyHeader NpyHeader::read(const ByteSource& source) {
  constexpr std::size_t kLongestHeader = 4096;
  if (source(kMagic.size()) != kMagic) refuse("this is not a .npy file; write it with numpy.save");
  const std::string version = source(2);
  if (version.size() < 2 || version[0] < 1 || version[0] > 3) throw Refusal(kDamaged);
  const std::string length_bytes = source(version[0] == 1 ? 2 : 4);
  std::size_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  std::string text = source(std::min(length, kLongestHeader));
  if (text.empty() || text.size() != length) throw Refusal(kDamaged);

  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  const std::string_view code = code_in(text);
  const auto width = static_cast<std::size_t>(code[2] - '0');
  const char* const kind = code[1] == 'f' ? "float" : code[1] == 'i' ? "int" : "uint";
  NpyHeader header = {fmt::format("{}{}", kind, 8 * width),
                      shape_in(text),
                      width,
                      width,
                      code[0] == '>',
                      is_column_major(text)};
  for (const std::size_t size : header.shape) {
    if (__builtin_mul_overflow(header.bytes, size, &header.bytes))
      refuse("the sizes of its shape overflow; save it again");
  }
  return header;
}

std::size_t NpyHeader::place_of(std::size_t index) const {
  if (!column_major) return index;
  std::size_t place = 0;
  for (const std::size_t size : shape) {
    place = place * size + index % size;
    index /= size;
  }
  return place;
}

float NpyHeader::value_at(const char* stored) const {
  std::uint64_t bits = 0;
  char* const first = reinterpret_cast<char*>(&bits);
  std::memcpy(first, stored, element_bytes);
  if (big_endian) std::reverse(first, first + element_bytes);
  const std::size_t spare = 64 - 8 * element_bytes;
  if (type[0] == 'u') return static_cast<float>(bits);
  if (type[0] == 'i') return static_cast<float>(static_cast<std::int64_t>(bits << spare) >> spare);
  if (element_bytes == 2) return from_half(static_cast<std::uint16_t>(bits));
  return element_bytes == 4 ? detail::load<float>(&bits)
                            : static_cast<float>(detail::load<double>(&bits));
}

std::vector<float> Array::floats() const {
  const NpyHeader layout = {type, shape, element_bytes(), bytes.size(), false, false};
  std::vector<float> values(bytes.size() / layout.element_bytes);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = layout.value_at(&bytes[i * layout.element_bytes]);
  return values;
}

Array parse_npy(const std::string& file) {
  std::size_t at = 0;
  const NpyHeader header = NpyHeader::read([&](std::size_t count) {
    std::string bytes = file.substr(at, count);
    at += bytes.size();
    return bytes;
  });
  if (header.bytes != file.size() - at) {
    refuse("its shape needs {} bytes, but it has {}; save it again", header.bytes,
           file.size() - at);
  }
  Array array = {header.type, header.shape, std::string(header.bytes, '\0')};
  const std::size_t width = header.element_bytes;
  for (std::size_t i = 0; i < header.bytes / width; ++i) {
    char* const element = &array.bytes[header.place_of(i) * width];
    std::memcpy(element, &file[at + i * width], width);
    if (header.big_endian) std::reverse(element, element + width);
  }
  return array;
}

std::string format_npy(const Array& array) {
  const std::size_t element_bytes = array.element_bytes();
  std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},), }}",
      element_bytes == 1 ? '|' : '<', array.type[0], element_bytes, fmt::join(array.shape, ", "));
  // The data starts at a multiple of 64, after the ten bytes before the header and its newline.
  header += std::string(63 - (10 + header.size()) % 64, ' ') + '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(header.size() & 0xFF),
                                          static_cast<char>(header.size() >> 8)};
  return std::string(kMagic) + version_and_length + header + array.bytes;
}

}  // namespace kilonet::compiler
