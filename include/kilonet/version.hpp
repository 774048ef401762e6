#pragma once

namespace kilonet {

/// 10000 * major + 100 * minor + patch
inline constexpr int kVersion = 200;

}  // namespace kilonet
