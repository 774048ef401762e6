#include "data/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <regex>
#include <string_view>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr const char* kDamaged = "this .npy file is cut short or damaged; save it again";

/// The first group of `pattern` in the header, which is a Python dictionary.
std::string find(const std::string& header, const char* pattern, const char* otherwise) {
  std::smatch match;
  if (!std::regex_search(header, match, std::regex(pattern))) throw Refusal(otherwise);
  return match[1];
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
  const std::string text = source(std::min(length, kLongestHeader));
  if (text.empty() || text.size() != length) throw Refusal(kDamaged);

  const std::string code = find(text, R"('descr'\s*:\s*'([<>|=]([iu][1248]|f[248]|b1))')",
                                "it does not hold plain numbers; save an array of float32 or int8");
  const auto width = static_cast<std::size_t>(code[2] - '0');
  const char* const kind = code[1] == 'f' ? "float" : code[1] == 'i' ? "int" : "uint";
  NpyHeader header = {fmt::format("{}{}", kind, 8 * width),
                      {},
                      width,
                      width,
                      code[0] == '>',
                      find(text, R"('fortran_order'\s*:\s*(True|False))", kDamaged) == "True"};
  const std::string dims = find(text, R"('shape'\s*:\s*\(((\s*\d{1,15}L?\s*,?)*)\))", kDamaged);
  const std::regex number(R"(\d{1,15})");
  for (std::sregex_iterator dim(dims.begin(), dims.end(), number), end; dim != end; ++dim) {
    header.shape.push_back(std::stoull(dim->str()));
    if (__builtin_mul_overflow(header.bytes, header.shape.back(), &header.bytes))
      throw Refusal(kDamaged);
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
  const int element_bytes = std::stoi(array.type.substr(array.type.find('t') + 1)) / 8;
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
