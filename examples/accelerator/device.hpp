// A software model of an accelerator for int8 layers. It computes in its 16 KiB of local memory
// alone, and wants weights in the order height, width, input channel, output channel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <kilonet/kilonet.hpp>
#include <utility>

namespace example {

/// Height, width and channels, with no gaps.
struct Picture {
  std::size_t address;
  int height;
  int width;
  int channels;
  std::int32_t zero_point;
};

/// The device's registers. Addresses count from the start of the local memory.
struct Command {
  kilonet::Operator kind;
  Picture input;
  Picture addend;
  Picture output;
  std::size_t weights;
  std::size_t bias;
  std::size_t multipliers;
  kilonet::WindowSlide rows;
  kilonet::WindowSlide columns;
  kilonet::Bounds<std::int32_t> bounds;
};

/// It is also a copy policy, for its DMA. An access outside the local memory does not take place,
/// and the next finish() or execute() fails.
class Device {
 public:
  static constexpr std::size_t kLocalBytes = std::size_t{16} * 1024;

  kilonet::Span<kilonet::Byte> local() { return {local_, kLocalBytes}; }
  std::size_t address_of(const void* pointer) const {
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(local_);
  }

  void copy_in(kilonet::Byte* to, const kilonet::Byte* from, std::size_t bytes) {
    if (admits(address_of(to), bytes)) std::memcpy(to, from, bytes);
    copied_bytes_ += bytes;
  }
  void copy_out(kilonet::Byte* to, const kilonet::Byte* from, std::size_t bytes) {
    if (admits(address_of(from), bytes)) std::memcpy(to, from, bytes);
    copied_bytes_ += bytes;
  }
  kilonet::Status finish() {
    return std::exchange(has_fault_, false) ? kilonet::Status::kKernelFailed : kilonet::Status::kOk;
  }

  kilonet::Status execute(const Command& command) {
    const Picture& out = command.output;
    for (int i = 0; i < out.height * out.width * out.channels; ++i) {
      const std::int32_t result = command.kind == kilonet::Operator::kAdd
                                      ? add(command, i)
                                      : slide(command, i / out.channels, i % out.channels);
      const std::size_t address = out.address + static_cast<std::size_t>(i);
      if (admits(address, 1))
        local_[address] =
            static_cast<kilonet::Byte>(std::clamp(result, command.bounds.low, command.bounds.high));
    }
    ++commands_;
    return finish();
  }

  std::size_t commands() const { return commands_; }
  std::size_t copied_bytes() const { return copied_bytes_; }

 private:
  using Multiplier = kilonet::Multiplier;

  bool admits(std::size_t address, std::size_t bytes) {
    const bool is_inside = address <= kLocalBytes && bytes <= kLocalBytes - address;
    has_fault_ = has_fault_ || !is_inside;
    return is_inside;
  }

  template <typename T>
  T load(std::size_t array, int index) {
    const std::size_t address = array + static_cast<std::size_t>(index) * sizeof(T);
    T value = {};
    if (admits(address, sizeof value)) std::memcpy(&value, local_ + address, sizeof value);
    return value;
  }

  std::int32_t value_of(const Picture& picture, int index) {
    return load<std::int8_t>(picture.address, index) - picture.zero_point;
  }

  /// Far beyond int8, the zero point no longer matters.
  static std::int32_t to_output(const Command& command, std::int32_t steps) {
    return std::clamp<std::int32_t>(steps, -512, 512) + command.output.zero_point;
  }

  std::int32_t add(const Command& command, int index) {
    const auto multiplier = [&](int which) { return load<Multiplier>(command.multipliers, which); };
    return to_output(command,
                     multiplier(2)(multiplier(0)(value_of(command.input, index) * (1 << 20)) +
                                   multiplier(1)(value_of(command.addend, index) * (1 << 20))));
  }

  /// Calls visit(tap, input pixel) for each tap of an output pixel's window that is not padding.
  template <typename Visit>
  static void for_each_tap(const Command& command, int pixel, Visit visit) {
    for (int tap = 0; tap < command.rows.size * command.columns.size; ++tap) {
      const int y = command.rows.origin(pixel / command.output.width) +
                    tap / command.columns.size * command.rows.dilation;
      const int x = command.columns.origin(pixel % command.output.width) +
                    tap % command.columns.size * command.columns.dilation;
      if (y >= 0 && y < command.input.height && x >= 0 && x < command.input.width)
        visit(tap, y * command.input.width + x);
    }
  }

  std::int32_t slide(const Command& command, int pixel, int channel) {
    using kilonet::Operator;
    if (command.kind == Operator::kMaxPool2D || command.kind == Operator::kAveragePool2D)
      return pool(command, pixel, channel);
    const int inputs = command.input.channels;
    const int outputs = command.output.channels;
    const bool is_depthwise = command.kind == Operator::kDepthwiseConv2D;
    const int depth = is_depthwise ? 1 : inputs;
    const int first = is_depthwise ? channel / (outputs / inputs) : 0;
    auto sum = load<std::int32_t>(command.bias, channel);
    for_each_tap(command, pixel, [&](int tap, int source) {
      for (int i = 0; i < depth; ++i) {
        sum += value_of(command.input, source * inputs + first + i) *
               load<std::int8_t>(command.weights, (tap * depth + i) * outputs + channel);
      }
    });
    return to_output(command, load<Multiplier>(command.multipliers, channel)(sum));
  }

  std::int32_t pool(const Command& command, int pixel, int channel) {
    std::int32_t sum = 0;
    std::int32_t count = 0;
    std::int8_t most = INT8_MIN;
    for_each_tap(command, pixel, [&](int /*tap*/, int source) {
      const auto raw =
          load<std::int8_t>(command.input.address, source * command.input.channels + channel);
      sum += raw;
      most = std::max(most, raw);
      ++count;
    });
    if (command.kind == kilonet::Operator::kMaxPool2D || count == 0) return most;
    return (sum + (sum > 0 ? count : -count) / 2) / count;
  }

  alignas(4) kilonet::Byte local_[kLocalBytes] = {};
  bool has_fault_ = false;
  std::size_t commands_ = 0;
  std::size_t copied_bytes_ = 0;
};

}  // namespace example
