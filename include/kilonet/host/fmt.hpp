// Lets fmt print a view, as "[1, -2, 3]", and a status, for tests on the host.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "kilonet/model/status.hpp"
#include "kilonet/tensor/views.hpp"

template <>
struct fmt::formatter<kilonet::Status> : formatter<string_view> {
  template <typename Context>
  auto format(kilonet::Status status, Context& context) const {
    return formatter<string_view>::format(kilonet::to_string(status), context);
  }
};

template <>
struct fmt::formatter<kilonet::BufferStatus> : formatter<string_view> {
  template <typename Context>
  auto format(kilonet::BufferStatus answer, Context& context) const {
    std::string text = kilonet::to_string(answer.status);
    if (answer.needed_bytes > 0) text += fmt::format(" ({} bytes needed)", answer.needed_bytes);
    return formatter<string_view>::format(text, context);
  }
};
