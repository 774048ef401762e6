// Float layers in the Interleaved layout.
#include "cases/shapes.hpp"
#include "formulas/weighted.hpp"
#include "harness/suite.hpp"

namespace kilonet::test {
namespace {

using layout::Interleaved;

template <int... Dims>
using Reals = Tensor<Float32, Dims...>;

template <int Depth, int Outputs, int Block>
using FloatDense = Dense<Reals<1, Depth>, Float32, Reals<1, Outputs>, Interleaved<Block>>;

template <typename Input, typename Output, typename Window>
using Conv = Conv2D<Input, Float32, Output, Window, Interleaved<4>>;

template <std::uint32_t Seed, int Block>
using DrawnConv = typename Drawn<Seed, Kind::kConvolution,
                                 Float32>::template Weighted<Conv2D, Float32, Interleaved<Block>>;

template <int Channels, int Multiplier, int Block, typename Window = Same3x3>
using Depthwise = DepthwiseConv2D<Reals<3, 4, Channels>, Float32,
                                  Reals<3, 4, Channels * Multiplier>, Window, Interleaved<Block>>;

constexpr Subject kCases[] = {
    // The row loops in fours, and from 64 inputs on in eights.
    check<FloatDense<1, 1, 1>>(),
    check<FloatDense<3, 7, 2>>(),
    check<FloatDense<4, 9, 5>>(),
    check<FloatDense<14, 16, 8>>(),
    check<FloatDense<63, 11, 3>>(),
    check<FloatDense<71, 13, 7>>(),
    check<FloatDense<80, 10, 8>>(),
    check<DrawnConv<1, 4>>(),
    check<DrawnConv<2, 4>>(),
    check<DrawnConv<3, 4>>(),
    check<DrawnConv<4, 6>>(),
    check<Conv<Reals<2, 3, 3>, Reals<2, 3, 6>, Pointwise>>(),
    check<Conv<Reals<1, 5, 69>, Reals<1, 5, 7>, Pointwise>>(),
    // Along time, patches are read where they lie, but not from a ring or in the padding.
    check<Conv<Reals<11, 1, 3>, Reals<11, 1, 9>, Window<Axis<3, 1, 2>, Axis<1>>>>(),
    // Output pixels too far apart for one addition.
    check<Conv<Reals<1, 4, 2>, Reals<1, 4, 345>, Pointwise>>(),
    check<Depthwise<16, 1, 8>>(),
    check<Depthwise<13, 1, 7, Window<Axis<2, 1, 1, 2>>>>(),
    check<Depthwise<2, 1, 2, Pointwise>>(),
    check<Depthwise<5, 3, 6>>(),
    check<Depthwise<7, 2, 8>>(),
};

const Suite kSuite("floats", kCases);

}  // namespace
}  // namespace kilonet::test
