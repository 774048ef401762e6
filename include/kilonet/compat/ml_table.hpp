// The engine's constant table. An entry has a model's code and sizes, and none of its weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/compat/ml_layout.hpp"
#include "kilonet/model/graph.hpp"
#include "kilonet/numeric/rounding.hpp"

namespace kilonet::detail {

struct MlTensor {
  int size;
  /// 4 for float.
  int element_bytes;
  int fraction_bits;
};

struct MlStep {
  /// Returns the address of its output.
  const Byte* (*run)(const void* constants, const Memory& memory) noexcept;
  MlTensor output;
};

struct MlEntry {
  std::uint64_t structure_hash;
  std::uint64_t model_hash;
  MlFormat format;
  ByArea<int> bytes;
  std::size_t weight_bytes;
  std::size_t weight_alignment;
  MlTensor input;
  MlTensor output;
  int step_count;
  const MlStep* steps;
  const char* const* step_names;
  /// Writes the initial state.
  void (*start)(const void* constants, const Memory& memory) noexcept;
  void (*write_input)(const void* values, int q, const Memory& memory) noexcept;
  void (*read_output)(void* values, const void* constants, const Memory& memory) noexcept;
};

struct MlTable {
  const MlEntry* entries;
  std::size_t size;
};

/// value * 2^(to - from), to the nearest with ties toward +infinity, saturated. `from` is any int.
template <typename Raw>
void change_q(const void* values, int from, MlTensor to, Byte* raw) noexcept {
  // 16 bits either way take every value to 0 or to a limit, and still fit in 32.
  const auto shift = clamp<int>(std::int64_t{to.fraction_bits} - from, {-16, 16});
  const int right = greater(-shift, 0);
  const std::int32_t factor = std::int32_t{1} << greater(shift, 0);
  const std::int32_t half = std::int32_t{1} << right >> 1;
  for (int i = 0; i < to.size; ++i) {
    const std::int32_t scaled = load<Raw>(values, i) * factor + half;
    store(raw, i, saturate<Raw>(scaled >> right));
  }
}

template <typename Tensor>
constexpr MlTensor ml_tensor() noexcept {
  MlTensor tensor = {Tensor::kSize, kSizeOf<typename Tensor::Raw>, 0};
  if constexpr (kIsQ<typename Tensor::Format>) tensor.fraction_bits = Tensor::Format::kFracBits;
  return tensor;
}

template <typename Graph, typename Steps = typename Graph::Steps>
struct MlCode;

template <typename Graph, typename... Steps>
struct MlCode<Graph, List<Steps...>> {
  using Constants = std::remove_reference_t<decltype(Graph::constants())>;
  using Input = typename ItemAt<0, typename Graph::Inputs>::Type;
  using Output = typename ItemAt<0, typename Graph::Outputs>::Type;

  KILONET_DETAIL_INLINE static Constants& typed(const void* constants) noexcept {
    return *static_cast<Constants*>(constants);
  }

  template <typename Step>
  static const Byte* run(const void* constants, const Memory& memory) noexcept {
    Step::run(typed(constants), memory);
    return Step::OutputPlace::address(typed(constants), memory);
  }

  static void start(const void* constants, const Memory& memory) noexcept {
    run_all(typename Graph::Starts{}, typed(constants), memory);
  }

  static void write_input(const void* values, [[maybe_unused]] int q,
                          const Memory& memory) noexcept {
    Byte* const raw = memory[Input::Place::kArea] + Input::Place::kOffset;
    if constexpr (kIsQ<typename Input::Format>) {
      if (q != Input::Format::kFracBits)
        return change_q<typename Input::Raw>(values, q, ml_tensor<Input>(), raw);
    }
    copy<Input::kBytes>(raw, static_cast<const Byte*>(values));
  }

  static void read_output(void* values, const void* constants, const Memory& memory) noexcept {
    copy<Output::kBytes>(static_cast<Byte*>(values),
                         Output::Place::address(typed(constants), memory));
  }

  /// The last one only keeps the array from being empty.
  static constexpr MlStep kSteps[] = {{run<Steps>, ml_tensor<typename Steps::Output>()}..., {}};
};

/// `Graph` is that of a generated header, with one input and one output in `format`.
template <typename Graph>
constexpr MlEntry ml_entry(MlFormat format) noexcept {
  using Code = MlCode<Graph>;
  return {Graph::kStructureHash,
          Graph::kModelHash,
          format,
          {Graph::kScratchBytes, Graph::kStateBytes, Graph::kPortBytes},
          sizeof(typename Code::Constants),
          alignof(typename Code::Constants),
          ml_tensor<typename Code::Input>(),
          ml_tensor<typename Code::Output>(),
          int{Graph::Steps::kSize},
          Code::kSteps,
          Graph::kStepNames,
          Code::start,
          Code::write_input,
          Code::read_output};
}

}  // namespace kilonet::detail

// What generated sources name.
namespace kilonet::compat {

using detail::ml_entry;
using detail::MlEntry;
using detail::MlTable;

}  // namespace kilonet::compat
