// Runs a model on stored samples, checks its outputs, and logs each layer for `kilonet verify`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/kilonet.hpp"
#include "kilonet/selftest/log.hpp"

namespace kilonet::selftest {

/// What `kilonet compile --emit regression` records.
struct Samples {
  std::uint64_t build_hash;
  std::uint64_t samples_hash;
  std::size_t count;
  /// Raw values, by sample and then by port, with no padding.
  const Byte* inputs;
  const Byte* expected;
  /// For each sample, whether it starts from the initial state.
  const bool* resets;
  /// For each output, how far a float may be off.
  const float* tolerances;
};

/// `ModelWith` is a generated header's Model. A static SelfTest lives in .bss.
template <template <typename...> class ModelWith>
class SelfTest {
  using Model = ModelWith<Taps>;

 public:
  /// Returns the count of samples with wrong outputs. `print` may be null.
  int run(const Samples& samples, Print print) noexcept {
    detail::Line begin("begin");
    begin.hash(Model::kModelHash).hash(samples.build_hash).hash(samples.samples_hash);
    begin.count(samples.count).send(print);

    const Byte* inputs = samples.inputs;
    const Byte* expected = samples.expected;
    std::size_t failures = 0;
    model_.set_tap(log_layer, &log_);
    for (std::size_t sample = 0; sample < samples.count; ++sample) {
      log_ = {print, sample, 0};
      if (samples.resets[sample]) model_.reset();
      write_inputs(inputs);
      const bool ran = model_.run() == Status::kOk;
      if (!check_outputs(expected, samples.tolerances) || !ran) ++failures;
    }
    detail::Line(failures == 0 ? "PASS" : "FAIL").count(failures).send(print);
    return static_cast<int>(failures);
  }

 private:
  static void log_layer(void* log, const LayerOutput& output) noexcept {
    static_cast<detail::TensorLog*>(log)->write(output.stored,
                                                static_cast<std::size_t>(output.info.bytes()),
                                                output.info.element == Element::kFloat32);
  }

  /// Of input I and those after it. `values` moves on to the next sample.
  template <std::size_t I = 0>
  void write_inputs([[maybe_unused]] const Byte*& values) noexcept {
    if constexpr (I < Model::kInputCount) {
      constexpr std::size_t kBytes = Model::template Input<I>::kBytes;
      void* const input = model_.template input<I>().data();
      __builtin_memcpy(input, values, kBytes);
      log_.write_sum(input, kBytes);
      values += kBytes;
      write_inputs<I + 1>(values);
    }
  }

  /// Of output I and those after it. `expected` moves on to the next sample.
  template <std::size_t I = 0>
  bool check_outputs([[maybe_unused]] const Byte*& expected,
                     [[maybe_unused]] const float* tolerances) noexcept {
    bool are_right = true;
    if constexpr (I < Model::kOutputCount) {
      using Output = typename Model::template Output<I>;
      constexpr std::size_t kBytes = Output::kBytes;
      constexpr bool kFloats = std::is_floating_point_v<typename Output::Raw>;
      const void* const output = model_.template output<I>().data();
      log_.write(output, kBytes, kFloats);
      if constexpr (kFloats) {
        for (std::size_t i = 0; are_right && i < kBytes / sizeof(float); ++i) {
          are_right = detail::agrees(detail::float_bits(output, i), detail::float_bits(expected, i),
                                     tolerances[I]);
        }
      } else {
        are_right = __builtin_memcmp(output, expected, kBytes) == 0;
      }
      expected += kBytes;
      are_right = check_outputs<I + 1>(expected, tolerances) && are_right;
    }
    return are_right;
  }

  Model model_;
  detail::TensorLog log_ = {};
};

}  // namespace kilonet::selftest
