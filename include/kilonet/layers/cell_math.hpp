// The numbers that a recurrent cell computes with: floats, or integers with 16 fraction bits.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/fixed_functions.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet::detail {

/// What a float cell holds beside its weights.
struct CellParameters {
  function::Parameters activation;
  function::Parameters gate;
  function::Parameters recall;
  Bounds<float> memory;  ///< Of an LSTM's cell state.
};

/// The same for a cell in 16 bits. Its sums and its bounds have 16 fraction bits.
struct FixedCellParameters {
  std::int32_t memory_bits;  ///< The memory's fraction bits, from 2 to 16.
  FixedParameters activation;
  FixedParameters gate;
  FixedParameters recall;
  Bounds<std::int32_t> memory;
};

template <typename In, typename Out>
struct CellMath {
  static_assert(kNever<In, Out>,
                "kilonet::Gru, Lstm or SimpleRnn: unsupported formats; make the input and the "
                "output both Float32, or both Q in 16 bits");
};

template <>
struct CellMath<Float32, Float32> {
  using Value = float;
  using Parameters = CellParameters;
  using MemoryFormat = Float32;

  template <typename Function>
  KILONET_DETAIL_INLINE static Value apply(Value x, function::Parameters parameters) noexcept {
    return Function::of(x, parameters);
  }
  KILONET_DETAIL_INLINE static Value times(Value a, Value b) noexcept { return a * b; }

  KILONET_DETAIL_INLINE static Value hidden(const Byte* values, int unit) noexcept {
    return load<float>(values, unit);
  }
  KILONET_DETAIL_INLINE static void set_hidden(Byte* values, int unit, Value value) noexcept {
    store(values, unit, value);
  }
  KILONET_DETAIL_INLINE static Value memory(const Parameters& /*cell*/, const Byte* values,
                                            int unit) noexcept {
    return hidden(values, unit);
  }
  KILONET_DETAIL_INLINE static void set_memory(const Parameters& /*cell*/, Byte* values, int unit,
                                               Value value) noexcept {
    store(values, unit, value);
  }
};

template <int InBits, int OutBits>
struct CellMath<Q<std::int16_t, InBits>, Q<std::int16_t, OutBits>> {
  static_assert(OutBits >= 2 && OutBits <= kCellBits,
                "kilonet::Gru, Lstm or SimpleRnn: unsupported Q format; give the output 2 to 16 "
                "fraction bits");
  using Value = std::int32_t;
  using Parameters = FixedCellParameters;
  using MemoryFormat = Int16;

  template <typename Function>
  KILONET_DETAIL_INLINE static Value apply(Value x, FixedParameters parameters) noexcept {
    return fixed_value<Function>(x, parameters);
  }
  KILONET_DETAIL_INLINE static Value times(Value a, Value b) noexcept { return cell_product(a, b); }

  KILONET_DETAIL_INLINE static Value hidden(const Byte* values, int unit) noexcept {
    return widened(values, unit, OutBits);
  }
  KILONET_DETAIL_INLINE static void set_hidden(Byte* values, int unit, Value value) noexcept {
    store(values, unit, stored_state(value, OutBits));
  }
  KILONET_DETAIL_INLINE static Value memory(const Parameters& cell, const Byte* values,
                                            int unit) noexcept {
    return widened(values, unit, cell.memory_bits);
  }
  KILONET_DETAIL_INLINE static void set_memory(const Parameters& cell, Byte* values, int unit,
                                               Value value) noexcept {
    store(values, unit, stored_state(value, cell.memory_bits));
  }

 private:
  KILONET_DETAIL_INLINE static Value widened(const Byte* values, int unit,
                                             std::int32_t bits) noexcept {
    return load<std::int16_t>(values, unit) * (1 << (kCellBits - bits));
  }
};

/// The state of one sequence. Only an LSTM has a memory.
struct CellState {
  Byte* hidden;
  Byte* memory;
};

/// What the cells share. `Formats` lists those of the input, the weights and the output.
template <typename Formats, int Units, int Gates>
struct Cell;

template <typename In, typename Weight, typename Out, int Units, int Gates>
struct Cell<List<In, Weight, Out>, Units, Gates> : CellMath<In, Out> {
  using Math = CellMath<In, Out>;
  using Value = typename Math::Value;
  static constexpr int kUnits = Units;
  static constexpr int kSums = Gates * Units;
  static constexpr int kMemoryValueBytes = Gates == 4 ? kSizeOf<typename Out::Raw> : 0;

  KILONET_DETAIL_INLINE static void start(const typename Math::Parameters& /*cell*/,
                                          CellState state) noexcept {
    using Bits = std::conditional_t<sizeof(typename Out::Raw) == 4, Word, std::int16_t>;
    fill<Bits>(state.hidden, Units, 0);
    if (kMemoryValueBytes > 0) fill<Bits>(state.memory, Units, 0);
  }

  /// The sum of the input's and the hidden state's sums.
  KILONET_DETAIL_INLINE static Value total(const Byte* a, const Byte* b, int gate,
                                           int unit) noexcept {
    return load<Value>(a, gate * Units + unit) + load<Value>(b, gate * Units + unit);
  }
};

}  // namespace kilonet::detail
