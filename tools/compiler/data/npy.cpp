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

std::string to_row_major(const Array& array, std::size_t element_bytes) {
  std::string bytes = array.bytes;
  for (std::size_t from = 0; from < bytes.size() / element_bytes; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t size : array.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&bytes[to * element_bytes], &array.bytes[from * element_bytes], element_bytes);
  }
  return bytes;
}

}  // namespace

Array parse_npy(const std::string& file) {
  constexpr std::size_t kLengthAt = 8;
  constexpr std::size_t kLongestHeader = 4096;
  if (file.compare(0, kMagic.size(), kMagic) != 0) {
    refuse("this is not a .npy file; write it with numpy.save");
  }
  if (file.size() < kLengthAt + 4 || file[6] < 1 || file[6] > 3) throw Refusal(kDamaged);
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  std::memcpy(&length, &file[kLengthAt], length_bytes);
  const std::size_t data_at = kLengthAt + length_bytes + length;
  if (data_at > file.size() || length > kLongestHeader) throw Refusal(kDamaged);
  const std::string header = file.substr(kLengthAt + length_bytes, length);

  const std::string code = find(header, R"('descr'\s*:\s*'([<>|=][iuf][1248])')",
                                "it does not hold plain numbers; save an array of float32 or int8");
  const auto element_bytes = static_cast<std::size_t>(code[2] - '0');
  const char* const kind = code[1] == 'f' ? "float" : code[1] == 'u' ? "uint" : "int";
  Array array = {fmt::format("{}{}", kind, 8 * element_bytes), {}, file.substr(data_at)};

  const std::string dims = find(header, R"('shape'\s*:\s*\(((\s*\d{1,15}L?\s*,?)*)\))", kDamaged);
  const std::regex number(R"(\d{1,15})");
  std::size_t bytes = element_bytes;
  for (std::sregex_iterator dim(dims.begin(), dims.end(), number), end; dim != end; ++dim) {
    array.shape.push_back(std::stoull(dim->str()));
    if (__builtin_mul_overflow(bytes, array.shape.back(), &bytes)) throw Refusal(kDamaged);
  }
  if (bytes != array.bytes.size()) {
    refuse("its shape needs {} bytes, but it has {}; save it again", bytes, array.bytes.size());
  }

  for (std::size_t at = 0; code[0] == '>' && at < bytes; at += element_bytes) {
    std::reverse(&array.bytes[at], &array.bytes[at] + element_bytes);
  }
  if (find(header, R"('fortran_order'\s*:\s*(True|False))", kDamaged) == "True") {
    array.bytes = to_row_major(array, element_bytes);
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
