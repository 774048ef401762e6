// An application of the Cy_ML engine with no clock. It prints the bits and the text of many floats.
#include <cstdio>
#include <initializer_list>

#include "kilonet/compat/ml_functions.hpp"

kilonet::compat::MlTable kilonet::compat::ml_table() noexcept { return {}; }

int firmware_main() {
  const kilonet::TextSink sink = {[](void*, const char* text) { std::printf("%s", text); }};
  for (std::uint32_t sign_and_exponent = 0; sign_and_exponent < 512; ++sign_and_exponent) {
    for (const std::uint32_t fraction : {0U, 1U, 0x20'0000U, 0x5A'3C71U, 0x7F'FFFFU}) {
      const std::uint32_t bits = sign_and_exponent << 23 | fraction;
      kilonet::TextLine line(sink);
      kilonet::detail::log_float(line << bits << " ", bits);
    }
  }
  const kilonet::compat::MlEntry entry = {};
  kilonet::detail::MlProfile profile(entry, nullptr);
  const bool only_logs =
      !profile.set_mode(CY_ML_PROFILE_ENABLE_MODEL) && profile.set_mode(CY_ML_LOG_ENABLE_MODEL_LOG);
  return only_logs ? 0 : 1;
}
