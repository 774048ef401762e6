#pragma once

namespace kilonet {

/// What a call came to. The values never change.
enum class Status : int {
  kOk = 0,
};

constexpr const char* to_string(Status status) noexcept {
  return status == Status::kOk ? "ok" : "unknown status";
}

}  // namespace kilonet
