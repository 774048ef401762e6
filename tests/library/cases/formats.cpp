// The plain layout, and pooling, in every family of formats.
#include "cases/shapes.hpp"
#include "formulas/pooling.hpp"
#include "formulas/weighted.hpp"
#include "harness/suite.hpp"

namespace kilonet::test {
namespace {

template <typename In, typename Weight, typename Out, std::uint32_t Seed>
struct Family {
  using Dense = kilonet::Dense<Tensor<In, drawn(Seed, 0, 2, 5), drawn(Seed, 1, 3, 30)>, Weight,
                               Tensor<Out, 1, drawn(Seed, 2, 5, 12)>>;
  using Conv = typename Drawn<Seed, Kind::kConvolution, In, Out>::template Weighted<Conv2D, Weight>;
  using Depthwise =
      typename Drawn<Seed, Kind::kDepthwise, In, Out>::template Weighted<DepthwiseConv2D, Weight>;
};

using Q8 = Q<std::int8_t, 7>;
using Q16 = Q<std::int16_t, 12>;

using Affine8 = Family<Int8, Int8, Int8, 21>;
using Real = Family<Float32, Float32, Float32, 22>;
using Q8x8 = Family<Q8, Q8, Q<std::int8_t, 4>, 23>;
using Q16x8 = Family<Q16, Q8, Q<std::int16_t, 9>, 24>;
using Q16x16 = Family<Q16, Q16, Q<std::int16_t, 6>, 25>;
using Narrowing = Family<Q16, Q8, Q<std::int8_t, -2>, 26>;
using Unshifted = Family<Q8, Q8, Q<std::int16_t, 14>, 27>;

constexpr Subject kCases[] = {
    check<Affine8::Dense>(),
    check<Affine8::Conv>(),
    check<Affine8::Depthwise>(),
    check<Real::Dense>(),
    check<Real::Conv>(),
    check<Real::Depthwise>(),
    check<Q8x8::Dense>(),
    check<Q8x8::Conv>(),
    check<Q16x8::Dense>(),
    check<Q16x8::Depthwise>(),
    check<Q16x16::Dense>(),
    check<Q16x16::Conv>(),
    check<Narrowing::Conv>(),
    check<Unshifted::Depthwise>(),
    check<AveragePool2D<Tensor<Float32, 4, 5, 3>, Tensor<Float32, 4, 5, 3>, Same3x3>>(),
    check<MaxPool2D<Tensor<Float32, 3, 3, 5>, Tensor<Float32, 1, 1, 5>, Window<Axis<3>>>>(),
    check<AveragePool2D<Tensor<Q16, 2, 2, 5>, Tensor<Q16, 1, 1, 5>, Window<Axis<2>>>>(),
    check<MaxPool2D<Tensor<Q16, 5, 4, 6>, Tensor<Q16, 3, 2, 6>, Window<Axis<2, 2>>>>(),
};

const Suite kSuite("formats", kCases);

}  // namespace
}  // namespace kilonet::test
