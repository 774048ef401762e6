// Rearranging values, in the terms that frameworks use. Negative axes count from the back.
#pragma once

#include <cstdint>
#include <optional>

#include "builder/builder.hpp"

namespace kilonet::compiler {

/// One size may be kOpen.
Value reshape(Value x, Shape shape);

/// With no axes, every axis of size 1 goes.
Value squeeze(Value x, const Axes& axes);

/// `axes` are those of the result.
Value unsqueeze(Value x, const Axes& axes);

Value transpose(Value x, const Axes& order);
Value move_axis(Value x, int from, int to);

/// As begin:end:step in Python.
struct Stride {
  std::optional<std::int64_t> begin;
  std::optional<std::int64_t> end;
  std::int64_t step = 1;
};

/// One item of x[...] in Python. kOne takes `stride.begin`.
struct Index {
  enum class Kind { kStride, kOne, kNewAxis, kEllipsis } kind = Kind::kStride;
  Stride stride = {};
};

Value subscript(Value x, const std::vector<Index>& indices);
Value slice(Value x, int axis, const Stride& stride);

/// One index of an axis, which goes.
Value take(Value x, int axis, int index);

/// `indices` of any shape stand in for `axis`. Negative ones count from the back. One beyond an end
/// is refused, or if it is computed on the device gives that end.
Value gather(Value x, int axis, Value indices);
Value gather(Value x, int axis, const std::vector<int>& indices);

Value concat(const Values& parts, int axis);
Value stack(Values parts, int axis);

/// One size may be kOpen.
Values split(Value x, int axis, Shape sizes);
Values split_evenly(Value x, int axis, int parts);

/// Axes of size 1, on either side, repeat.
Value broadcast(Value x, const Shape& shape);
Value tile(Value x, const Shape& repeats);

}  // namespace kilonet::compiler
