#include "formulas/weighted.hpp"

namespace kilonet::test {

template struct WeightedLayer<layout::Int8Channel>;

}  // namespace kilonet::test
