// A Unicorn engine with the chip's memories mapped. It executes; it knows nothing of time.
#pragma once

#include <unicorn/unicorn.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "chip.hpp"

namespace kilonet::simulator {

namespace detail {

template <auto Method>
struct Callback;

template <typename Owner, typename Result, typename... Args, Result (Owner::*Method)(Args...)>
struct Callback<Method> {
  static Result call(uc_engine* /*engine*/, Args... args, void* owner) {
    return (static_cast<Owner*>(owner)->*Method)(args...);
  }
};

}  // namespace detail

/// A Unicorn callback that calls `Method` on the object given as its context.
template <auto Method>
inline constexpr auto kCallback = &detail::Callback<Method>::call;

class Cpu {
 public:
  /// `sram` is the memory of kSram, which another Cpu may share.
  Cpu(Core core, void* sram);

  void load(std::uint32_t address, std::string_view bytes);
  void map_device(Region region, uc_cb_mmio_read_t reader, uc_cb_mmio_write_t writer,
                  void* context);

  /// `callback` must have the signature that Unicorn documents for `kinds`.
  template <typename Function>
  void hook(int kinds, Function* callback, void* context) {
    add_hook(kinds, reinterpret_cast<void*>(callback), context);
  }

  /// Runs Thumb code from `entry` until stop(), a sleep or an error.
  [[nodiscard]] uc_err run(std::uint32_t entry);
  void stop();

  [[nodiscard]] std::uint32_t get(uc_arm_reg name) const;
  void set(uc_arm_reg name, std::uint32_t value);

  /// Calls `work`, and then gives every register its value from before.
  void keeping_registers(const std::function<void()>& work);

  /// Empty where nothing is mapped.
  template <typename T>
  [[nodiscard]] std::optional<T> read(std::uint32_t address) const {
    T value{};
    if (uc_mem_read(engine_.get(), address, &value, sizeof value) != UC_ERR_OK) return std::nullopt;
    return value;
  }

 private:
  void add_hook(int kinds, void* callback, void* context);

  std::unique_ptr<uc_engine, decltype(&uc_close)> engine_{nullptr, uc_close};
};

}  // namespace kilonet::simulator
