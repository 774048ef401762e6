// All inputs of a model in one buffer, and all outputs in another, each right after the last.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "kilonet/model/split_model.hpp"

namespace kilonet::detail {

/// Tells types of numbers apart at run time. It is 0 for other types.
template <typename T>
inline constexpr int kTypeCode = std::is_arithmetic_v<T>
                                     ? 4 * kSizeOf<T> + (std::is_integral_v<T> ? 2 : 0) +
                                           (std::is_signed_v<T> ? 1 : 0)
                                     : 0;

/// That of the raw values of all these ports, or 0 if they differ.
template <typename... Ports>
constexpr int common_type_code() noexcept {
  constexpr int kAny = (0 | ... | kTypeCode<typename Ports::Raw>);
  return ((kTypeCode<typename Ports::Raw> == kAny) && ...) ? kAny : 0;
}

template <typename Model, typename In = std::make_index_sequence<Model::kInputCount>,
          typename Out = std::make_index_sequence<Model::kOutputCount>>
struct PackedPorts;

template <typename Model, std::size_t... In, std::size_t... Out>
struct PackedPorts<Model, std::index_sequence<In...>, std::index_sequence<Out...>> {
  template <std::size_t I>
  using Input = PortAt<Model, I>;
  template <std::size_t I>
  using Output = PortAt<Model, Model::kInputCount + I>;

  static constexpr std::size_t kInputBytes = (std::size_t{0} + ... + Input<In>::kBytes);
  static constexpr std::size_t kOutputBytes = (std::size_t{0} + ... + Output<Out>::kBytes);
  static constexpr int kInputCode = common_type_code<Input<In>...>();
  static constexpr int kOutputCode = common_type_code<Output<Out>...>();

  /// The two buffers may be the same.
  static Status run(Model& model, [[maybe_unused]] const Byte* inputs, Byte* outputs) noexcept {
    if (((model.template input<In>().data() == nullptr) || ...)) return Status::kNoScratch;
    ((Input<In>::before_run(model, inputs), inputs += Input<In>::kBytes), ...);
    const Status status = model.run();
    if (status != Status::kOk) return status;
    ((Output<Out>::after_run(model, outputs), outputs += Output<Out>::kBytes), ...);
    return status;
  }

  static bool gave_output(const Model& model) noexcept {
    return (model.template output_ready<Out>() || ...);
  }
};

/// The most that passes from one of a model's groups to the next.
template <typename Model>
inline constexpr std::size_t kLinkBytes = 0;
template <typename First, typename Later>
inline constexpr std::size_t kLinkBytes<SplitModel<First, Later>> =
    greater(PackedPorts<First>::kOutputBytes, greater(kLinkBytes<First>, kLinkBytes<Later>));

}  // namespace kilonet::detail
