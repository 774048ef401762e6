// Constants in two forms at once: as C++, and as the bytes that this becomes on any target.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "graph/operations.hpp"
#include "graph/tensor.hpp"
#include "kilonet/numeric/rescale.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::compiler {

using detail::Rescale;
using detail::Word;

struct Literal {
  /// One value, or the elements of a long array.
  std::variant<std::string, std::vector<std::string>> text;
  std::string bytes;
  int alignment = 1;
};

/// The members of a struct, each at its alignment.
class Image {
 public:
  /// Returns their offset.
  int append(const std::string& bytes, int alignment);

  int alignment() const { return alignment_; }
  int size() const;
  /// With the padding at the end.
  std::string bytes() const;

 private:
  std::string bytes_;
  int alignment_ = 1;
};

/// A struct or a short array. An empty struct takes a byte.
Literal braced(const std::vector<Literal>& members);

Literal constant(std::int32_t value, ElementType type = ElementType::kInt32);
Literal constant(float value);
Literal constant(Multiplier multiplier);
Literal constant(Rescale rescale);
Literal constant(Bounds<std::int32_t> bounds, ElementType type = ElementType::kInt32);
/// As Bounds<float>.
Literal constant(Activation bounds);
Literal constant(const std::vector<std::int32_t>& table, ElementType type);
Literal constant(const std::vector<Word>& words);

}  // namespace kilonet::compiler
