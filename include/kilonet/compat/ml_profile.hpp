// The profile and log settings of the Cy_ML interface, on Kilonet's profile.
#pragma once

#include <cstdint>
#include <new>

#include "kilonet/compat/cy_ml_inference.h"
#include "kilonet/compat/ml_log.hpp"
#include "kilonet/profile/profile.hpp"

// Weak references, which are null unless the application links these functions itself.
extern "C" {
static int kilonet_ml_clock(std::uint32_t* cycles)
    __attribute__((weakref("Cy_ML_Profile_Get_Tsc")));
static int kilonet_ml_printf(const char* format, ...) __attribute__((weakref("printf")));
}

namespace kilonet::detail {

class MlProfile {
 public:
  /// `timings` has room for a Timing for each step.
  MlProfile(const MlEntry& entry, Byte* timings) noexcept
      : entry_(&entry), timings_(reinterpret_cast<Timing*>(timings)) {
    for (int i = 0; i < entry.step_count; ++i) new (timings_ + i) Timing();
  }

  /// Also empties the statistics. If it returns false, nothing has changed.
  bool start(cy_en_ml_profile_config_t config, cy_ml_cb_fun callback, void* argument) noexcept {
    if (!can_serve(config, callback)) return false;
    callback_ = callback;
    argument_ = argument;
    profile_.clear(layers());
    return set_mode(config);
  }

  bool set_mode(cy_en_ml_profile_config_t config) noexcept {
    if (!can_serve(config, callback_)) return false;
    config_ = config;
    run_ = &MlProfile::run_observed;
    profile_.set_mode(mode_of(config));
    profile_.set_text({send, this, "PROFILE_INFO, "});
    return true;
  }

  void print() const noexcept {
    if (profile_.model().frames > 0) profile_.print(layers());
  }

  /// Runs the steps of one frame, and copies out the model's output.
  void run(const void* constants, const Memory& memory, void* output) noexcept {
    (this->*run_)(constants, memory, output);
  }

 private:
  static ProfileMode mode_of(cy_en_ml_profile_config_t config) noexcept {
    return config == CY_ML_PROFILE_ENABLE_LAYER             ? ProfileMode::kLayers
           : config == CY_ML_PROFILE_ENABLE_LAYER_PER_FRAME ? ProfileMode::kLayersEachFrame
           : config == CY_ML_PROFILE_ENABLE_MODEL           ? ProfileMode::kModel
           : config == CY_ML_PROFILE_ENABLE_MODEL_PER_FRAME ? ProfileMode::kModelEachFrame
                                                            : ProfileMode::kOff;
  }

  static bool can_serve(cy_en_ml_profile_config_t config, cy_ml_cb_fun callback) noexcept {
    if (config == CY_ML_PROFILE_DISABLE) return true;
    if (callback == nullptr && kilonet_ml_printf == nullptr) return false;
    if (mode_of(config) != ProfileMode::kOff) return kilonet_ml_clock != nullptr;
    return config == CY_ML_LOG_ENABLE_MODEL_LOG || config == CY_ML_LOG_ENABLE_LAYER_LOG;
  }

  static std::uint32_t now() noexcept {
    std::uint32_t cycles = 0;
    kilonet_ml_clock(&cycles);
    return cycles;
  }

  static void send(void* context, const char* text) noexcept {
    const MlProfile& self = *static_cast<const MlProfile*>(context);
    if (self.callback_ != nullptr) {
      self.callback_(self.argument_, const_cast<char*>(text), self.config_);
    } else if (kilonet_ml_printf != nullptr) {
      kilonet_ml_printf("%s", text);
    }
  }

  ProfiledLayers layers() const noexcept {
    return {timings_, entry_->step_count, entry_->step_names};
  }

  void run_plainly(const void* constants, const Memory& memory, void* output) noexcept {
    for (int i = 0; i < entry_->step_count; ++i) entry_->steps[i].run(constants, memory);
    entry_->read_output(output, constants, memory);
  }

  void run_observed(const void* constants, const Memory& memory, void* output) noexcept {
    const cy_en_ml_profile_config_t config = config_;  // The callback may change the member.
    const bool times_model = (config & CY_ML_PROFILE_MODEL) != 0;
    const bool times_layers = (config & CY_ML_PROFILE_LAYER) != 0;
    const TextSink log = {send, this};
    profile_.begin_frame();
    const std::uint32_t begun = times_model ? now() : 0;
    for (int i = 0; i < entry_->step_count; ++i) {
      const MlStep& step = entry_->steps[i];
      const std::uint32_t since = times_layers ? now() : 0;
      const Byte* const values = step.run(constants, memory);
      if (times_layers) profile_.add(timings_[i], now() - since);
      if (config != CY_ML_LOG_ENABLE_LAYER_LOG) continue;
      TextLine line(log);
      line << "Frame " << profile_.frame() << ", layer " << static_cast<std::uint32_t>(i);
      log_values(line, step.output, values);
    }
    if (Timing no_layer; times_model) profile_.add(no_layer, now() - begun);
    entry_->read_output(output, constants, memory);
    if (config == CY_ML_LOG_ENABLE_MODEL_LOG) {
      TextLine line(log);
      log_values(line << "Frame " << profile_.frame(), entry_->output, output);
    }
    profile_.end_frame(layers());
  }

  const MlEntry* entry_;
  Timing* timings_;
  /// A pointer, so that an application that never profiles links none of that code.
  void (MlProfile::*run_)(const void*, const Memory&, void*) noexcept = &MlProfile::run_plainly;
  cy_en_ml_profile_config_t config_ = CY_ML_PROFILE_DISABLE;
  cy_ml_cb_fun callback_ = nullptr;
  void* argument_ = nullptr;
  Profile profile_;
};

static_assert(sizeof(Timing) <= CY_ML_LAYER_OBJECT_SIZE);

}  // namespace kilonet::detail
