// The Keras layers that move values, or that act only in training.
#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

Values read_nothing(Call& call) {
  call.skip_all();
  return call.arguments().inputs;
}

/// A channels-first input is flattened channels-last.
Values read_flatten(Call& call) {
  const bool first = call.text("data_format", "") == "channels_first" && call.x()->rank() > 1;
  return {reshape(first ? move_axis(call.x(), 1, -1) : call.x(), {call.x().dim(0), kOpen})};
}

Values read_reshape(Call& call) {
  if (call.layer().is_operator) return {reshape(call.x(), call.integers("newshape"))};
  Shape shape = call.integers("target_shape");
  shape.insert(shape.begin(), call.x().dim(0));
  return {reshape(call.x(), shape)};
}

Values read_permute(Call& call) {
  Axes order = call.integers("dims");
  order.insert(order.begin(), 0);
  return {transpose(call.x(), order)};
}

Values read_repeat(Call& call) {
  return {broadcast(unsqueeze(call.x(), {1}), {1, call.integer("n", 1), 1})};
}

template <int Rank>
Values read_padding(Call& call) {
  const std::vector<int> cells = call.sizes("padding", 2 * Rank, 1);
  op::Pad pad = {std::vector<int>(Rank + 2), std::vector<int>(Rank + 2), 0};
  for (int axis = 0; axis < Rank; ++axis) {
    pad.before[1 + axis] = cells[2 * axis];
    pad.after[1 + axis] = cells[2 * axis + 1];
  }
  return {with_channels_last(call, [&](Value x) { return call.builder().apply(pad, {x}); })};
}

template <int Rank>
Values read_cropping(Call& call) {
  const std::vector<int> cells = call.sizes("cropping", 2 * Rank, 0);
  return {with_channels_last(call, [&](Value x) {
    std::vector<Index> indices(1);
    for (int axis = 0; axis < Rank; ++axis) {
      indices.push_back(
          {Index::Kind::kStride, {cells[2 * axis], x.dim(1 + axis) - cells[2 * axis + 1]}});
    }
    return subscript(x, indices);
  })};
}

template <int Rank>
Values read_upsampling(Call& call) {
  const Shape factors = call.sizes("size", Rank, 2);
  const std::string method = call.text("interpolation", "nearest");
  const bool linear = method == "bilinear";
  if (!linear && method != "nearest")
    refuse("its interpolation {} is not supported; use nearest or bilinear", literal(method));
  return {with_channels_last(call, [&](Value x) {
    for (int axis = Rank; axis > 0; --axis) {
      Floats positions;
      for (const int index : axes_between(0, size_of({x.dim(axis), factors[axis - 1]}))) {
        positions.push_back((static_cast<float>(index) + 0.5F) /
                                static_cast<float>(factors[axis - 1]) -
                            (linear ? 0.5F : 0));
      }
      x = resample(x, axis, positions, linear);
    }
    return x;
  })};
}

/// Time joins the batch.
Values read_time_distributed(Call& call) {
  call.find("layer");
  const Value x = call.x();
  const int rows = x.dim(0) * x.dim(1);
  Shape shape(x->shape.begin() + 1, x->shape.end());
  shape[0] = rows;
  Values results = call_layer(call.layer().children[0], {{reshape(x, shape)}}, call.context());
  for (Value& y : results) {
    shape = with_rank(y->shape, 1);
    shape[0] = x.dim(1);
    shape.insert(shape.begin(), x.dim(0));
    y = reshape(y, shape);
  }
  return results;
}

}  // namespace

std::vector<KerasEntry> keras_moves() {
  constexpr const char* kFree = "costs nothing";
  return {
      {"ActivityRegularization", read_nothing, kFree},
      {"AlphaDropout", read_nothing, kFree},
      {"Cropping1D", read_cropping<1>},
      {"Cropping2D", read_cropping<2>},
      {"Dropout", read_nothing, kFree},
      {"Flatten", read_flatten, kFree},
      {"GaussianDropout", read_nothing, kFree},
      {"GaussianNoise", read_nothing, kFree},
      {"Identity", read_nothing, kFree},
      {"Permute", read_permute},
      {"RandomBrightness", read_nothing, kFree},
      {"RandomContrast", read_nothing, kFree},
      {"RandomFlip", read_nothing, kFree},
      {"RandomRotation", read_nothing, kFree},
      {"RandomTranslation", read_nothing, kFree},
      {"RandomZoom", read_nothing, kFree},
      {"RepeatVector", read_repeat},
      {"Reshape", read_reshape, kFree},
      {"SpatialDropout1D", read_nothing, kFree},
      {"SpatialDropout2D", read_nothing, kFree},
      {"TimeDistributed", read_time_distributed},
      {"UpSampling1D", read_upsampling<1>},
      {"UpSampling2D", read_upsampling<2>, "nearest or bilinear"},
      {"ZeroPadding1D", read_padding<1>},
      {"ZeroPadding2D", read_padding<2>},
  };
}

}  // namespace kilonet::compiler
