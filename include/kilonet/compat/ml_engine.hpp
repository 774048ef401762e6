// A model behind the Cy_ML interface. All that changes lies in the caller's memory.
#pragma once

#include <cstdint>
#include <new>

#include "kilonet/compat/cy_ml_inference.h"
#include "kilonet/compat/ml_profile.hpp"
#include "kilonet/compat/ml_table.hpp"

namespace kilonet::detail {

#define KILONET_DETAIL_ML_ERROR(name) CY_ML_ERROR(CY_ML_LAYER_ID_INVALID, CY_ML_ERR_##name)

/// Infineon's middleware passes a Q through a uint8_t, so that -1 arrives as 255.
constexpr int signed_q(int q) noexcept { return q >= 128 && q <= 255 ? q - 256 : q; }

/// A parameter blob, and the entry that runs it.
class MlParsed {
 public:
  int parse(const char* blob, MlTable table) noexcept {
    if (blob == nullptr) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
    // The signature first, since another kind of blob may be shorter.
    __builtin_memcpy(&parameters_.signature, blob, sizeof parameters_.signature);
    if (parameters_.signature != MlParameters::kSignature)
      return KILONET_DETAIL_ML_ERROR(CORE_TOOL_VERSION);
    __builtin_memcpy(&parameters_, blob, sizeof parameters_);
    if (parameters_.checksum != parameters_.due_checksum())
      return KILONET_DETAIL_ML_ERROR(MISMATCH_PARM_CHECKSUM);
    for (std::size_t i = 0; i < table.size; ++i) {
      const MlEntry& entry = table.entries[i];
      if (entry.structure_hash != of(entry.format).structure_hash) continue;
      // Any entry of this structure computes the same, but the model's own has its layers' names.
      if (entry_ == nullptr || entry.model_hash == parameters_.model_hash) entry_ = &entry;
    }
    return entry_ == nullptr ? KILONET_DETAIL_ML_ERROR(LAYER_NOT_SUPPORTED) : CY_ML_SUCCESS;
  }

  const MlEntry& entry() const noexcept { return *entry_; }

  cy_stc_ml_model_info_t info() const noexcept {
    constexpr cy_en_ml_data_type_t kTypes[kMlFormatCount][2] = {
        {CY_ML_DATA_FLOAT, CY_ML_DATA_FLOAT},
        {CY_ML_DATA_INT16, CY_ML_DATA_INT16},
        {CY_ML_DATA_INT16, CY_ML_DATA_INT8},
        {CY_ML_DATA_INT8, CY_ML_DATA_INT8}};
    const auto& types = kTypes[static_cast<int>(entry_->format)];
    return {entry_->output.size,
            ml_scratch_bytes(entry_->bytes.scratch),
            CY_ML_MODEL_OBJECT_SIZE + entry_->step_count * CY_ML_LAYER_OBJECT_SIZE +
                entry_->bytes.state,
            entry_->input.size,
            entry_->step_count,
            0,
            static_cast<int>(parameters_.window),
            CY_ML_INFERENCE_VERSION,
            parameters_.tool_version,
            types[0],
            types[1]};
  }

  /// The caller allocated by `given`, so it may only state more memory than Parse did.
  int check(const cy_stc_ml_model_info_t& given) const noexcept {
    const cy_stc_ml_model_info_t own = info();
    if (given.input_size != own.input_size || given.output_size != own.output_size ||
        given.persistent_mem < own.persistent_mem)
      return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
    if (given.scratch_mem < own.scratch_mem) return KILONET_DETAIL_ML_ERROR(EXCEED_MAX_SCRATCH_MEM);
    return CY_ML_SUCCESS;
  }

  int check_weights(const char* blob) const noexcept {
    std::uint64_t stated = 0;
    __builtin_memcpy(&stated, blob, sizeof stated);
    if (stated != of(entry_->format).weights_checksum) {
      for (const MlParameters::OfFormat& other : parameters_.formats) {
        if (stated == other.weights_checksum) return KILONET_DETAIL_ML_ERROR(MISMATCH_DATA_TYPE);
      }
      return KILONET_DETAIL_ML_ERROR(MISMATCH_PARM_CHECKSUM);
    }
    if (stated !=
        checksum_of(blob + kMlWeightsOffset, entry_->weight_bytes, entry_->structure_hash))
      return KILONET_DETAIL_ML_ERROR(MISMATCH_PARM_CHECKSUM);
    if (reinterpret_cast<std::uintptr_t>(blob) % entry_->weight_alignment != 0)
      return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
    return CY_ML_SUCCESS;
  }

 private:
  const MlParameters::OfFormat& of(MlFormat format) const noexcept {
    return parameters_.formats[static_cast<int>(format)];
  }

  MlParameters parameters_ = {};
  const MlEntry* entry_ = nullptr;
};

/// The start of the persistent memory. The state follows it, then the profile of each layer.
class alignas(kScratchAlignment) MlInstance {
 public:
  static MlInstance* create(const MlEntry& entry, const char* weights, char* persistent,
                            char* scratch) noexcept {
    Byte* const start = aligned(persistent);
    return new (start) MlInstance(entry, weights + kMlWeightsOffset,
                                  {aligned(scratch), start + sizeof(MlInstance), nullptr});
  }

  /// Null unless create() gave this address.
  static MlInstance* from(void* handle) noexcept {
    const auto address = reinterpret_cast<std::uintptr_t>(handle);
    const bool valid = handle != nullptr && address % alignof(MlInstance) == 0 &&
                       load<std::uintptr_t>(handle) == ~address;
    return valid ? static_cast<MlInstance*>(handle) : nullptr;
  }

  int infer(const void* input, void* output, int* q) noexcept {
    const bool is_fixed = entry_->format != MlFormat::kFloat32;
    if (input == nullptr || output == nullptr || (is_fixed && q == nullptr))
      return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
    if (window_ > 0 && frames_ == window_) frames_ = 0;
    if (frames_ == 0) entry_->start(constants_, memory_);
    frames_ = window_ > 0 ? frames_ + 1 : 1;
    entry_->write_input(input, is_fixed ? signed_q(*q) : 0, memory_);
    profile_.run(constants_, memory_, output);
    if (is_fixed) *q = entry_->output.fraction_bits;
    return CY_ML_SUCCESS;
  }

  int control_state(int status, int window) noexcept {
    if (entry_->bytes.state == 0) return CY_ML_SUCCESS;
    if (status != 0 && status != 1) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
    if (status == 1) frames_ = 0;
    window_ = status == 1 ? window : 0;
    return CY_ML_SUCCESS;
  }

  MlProfile& profile() noexcept { return profile_; }

 private:
  MlInstance(const MlEntry& entry, const void* constants, const Memory& memory) noexcept
      : entry_(&entry),
        constants_(constants),
        memory_(memory),
        profile_(entry, aligned(memory.state + entry.bytes.state)) {}

  static Byte* aligned(void* memory) noexcept {
    return static_cast<Byte*>(memory) +
           (0 - reinterpret_cast<std::uintptr_t>(memory)) % kScratchAlignment;
  }

  /// The first member, which from() reads.
  [[maybe_unused]] std::uintptr_t seal_ = ~reinterpret_cast<std::uintptr_t>(this);
  const MlEntry* entry_;
  const void* constants_;
  Memory memory_;
  /// The frames between resets; none are due unless it is positive.
  int window_ = 0;
  /// Since the last reset. At 0 the initial state is yet to be written.
  int frames_ = 0;
  MlProfile profile_;
};

static_assert(sizeof(MlInstance) + 2 * kScratchAlignment <= CY_ML_MODEL_OBJECT_SIZE);

}  // namespace kilonet::detail
