#pragma once

#include <cstddef>
#include <cstdint>

namespace kilonet::detail {

/// The CRC-32 of zlib and Ethernet, half a byte at a time. `crc` is that of the bytes before.
inline std::uint32_t crc32(const void* bytes, std::size_t count, std::uint32_t crc = 0) noexcept {
  struct Table {
    std::uint32_t values[16] = {};

    constexpr Table() noexcept {
      for (std::uint32_t i = 0; i < 16; ++i) {
        values[i] = i;
        for (int bit = 0; bit < 4; ++bit)
          values[i] = values[i] >> 1 ^ (values[i] & 1) * 0xEDB8'8320U;
      }
    }
  };
  static constexpr Table kTable;
  crc = ~crc;
  for (std::size_t i = 0; i < count; ++i) {
    crc ^= static_cast<const unsigned char*>(bytes)[i];
    crc = crc >> 4 ^ kTable.values[crc & 15];
    crc = crc >> 4 ^ kTable.values[crc & 15];
  }
  return ~crc;
}

}  // namespace kilonet::detail
