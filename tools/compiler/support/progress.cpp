#include "support/progress.hpp"

#include <fmt/core.h>
#include <uv.h>

#include <cstdio>
#include <utility>

namespace kilonet::compiler {

using namespace std::chrono_literals;

Progress::Progress(std::string task, std::size_t total)
    : task_(std::move(task)), total_(total), due_(std::chrono::steady_clock::now() + 2s) {}

Progress::~Progress() {
  if (line_is_open_) std::fputs("\r\033[K", stderr);
}

void Progress::advance() {
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  if (now < due_) return;
  line_is_open_ = uv_guess_handle(2) == UV_TTY;
  fmt::print(stderr, "kilonet: {}: {} of {}{}", task_, done_, total_, line_is_open_ ? '\r' : '\n');
  due_ = now + (line_is_open_ ? 200ms : 10'000ms);
}

}  // namespace kilonet::compiler
