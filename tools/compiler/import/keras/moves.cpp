// The Keras layers that move values, or that act only in training.
#include <algorithm>

#include "import/keras/call.hpp"
#include "import/keras/models.hpp"

namespace kilonet::compiler {
namespace {

Values read_nothing(Call& call) {
  call.skip_all();
  return call.inputs();
}

/// Layers of pictures give floats, whatever they get.
Values read_augmentation(Call& call) {
  call.skip_all();
  return {call.x()};
}

/// A channels-first input is flattened channels-last.
Values read_flatten(Call& call) {
  const Value x = call.tensor();
  const bool first = call.text("data_format", "") == "channels_first" && x->rank() > 1;
  return {reshape(first ? move_axis(x, 1, -1) : x, {x.dim(0), kOpen})};
}

Values read_reshape_layer(Call& call) {
  Shape shape = call.integers("target_shape");
  shape.insert(shape.begin(), call.tensor().dim(0));
  return {reshape(call.tensor(), shape)};
}

Values read_permute(Call& call) {
  Axes order = call.integers("dims");
  order.insert(order.begin(), 0);
  return {transpose(call.tensor(), order)};
}

Values read_repeat_vector(Call& call) {
  return {broadcast(unsqueeze(call.tensor(), {1}), {1, call.integer("n", 1), 1})};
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
      const std::int64_t begin = cells[2 * axis];
      const std::int64_t end = std::int64_t{x.dim(1 + axis)} - cells[2 * axis + 1];
      if (begin < 0 || end <= begin || end > x.dim(1 + axis))
        refuse("its cropping does not suit its input; check the input's shape");
      indices.push_back({Index::Kind::kStride, {begin, end}});
    }
    return subscript(x, indices);
  })};
}

bool holds_operators(const KerasLayer& layer) {
  return layer.is_operator ||
         std::any_of(layer.children.begin(), layer.children.end(), holds_operators);
}

/// An operation may work across the batch, or state its size.
Values call_for_each_step(Call& call, const Values& inputs) {
  std::vector<Values> steps;
  for (int step = 0; step < inputs[0].dim(1); ++step) {
    Values own = inputs;
    for (Value& x : own) x = take(x, 1, step);
    const Values results = call_layer(call.layer().children[0], {own}, call.context());
    steps.resize(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) steps[i].push_back(results[i]);
  }
  Values results;
  for (const Values& output : steps) results.push_back(stack(output, 1));
  return results;
}

Values call_for_all_steps(Call& call, Values inputs) {
  const int batch = inputs[0].dim(0);
  for (Value& x : inputs) x = with_steps_in_batch(x);
  Values results = call_layer(call.layer().children[0], {inputs}, call.context());
  for (Value& y : results) y = with_steps_apart(y, batch);
  return results;
}

Values read_time_distributed(Call& call) {
  call.find("layer");
  const std::size_t states = call.builder().graph().states.size();
  const bool is_stepwise = call.is_keras_3() && holds_operators(call.layer());
  const Values inputs = inputs_for(call.layer().children[0], call);
  if (inputs.empty()) refuse("it has no inputs; the file is damaged");
  Values results =
      is_stepwise ? call_for_each_step(call, inputs) : call_for_all_steps(call, inputs);
  if (call.builder().graph().states.size() != states)
    refuse("a stateful layer within it is not supported; take that layer out");
  return results;
}

}  // namespace

Value with_steps_in_batch(Value x) {
  const int rows = size_of({x.dim(0), x.dim(1)});
  Shape shape(x->shape.begin() + 1, x->shape.end());
  shape[0] = rows;
  return reshape(x, shape);
}

Value with_steps_apart(Value y, int batch) {
  Shape shape = with_rank(y->shape, 1);
  shape[0] = kOpen;
  shape.insert(shape.begin(), batch);
  return reshape(y, shape);
}

KerasEntries keras_moves() {
  constexpr const char* kFree = "costs nothing";
  return {
      {"ActivityRegularization AlphaDropout Dropout GaussianDropout GaussianNoise Identity "
       "SpatialDropout1D SpatialDropout2D SpatialDropout3D",
       read_nothing, kFree},
      {"AugMix CutMix MixUp RandAugment RandomBrightness RandomColorDegeneration RandomColorJitter "
       "RandomContrast RandomElasticTransform RandomErasing RandomFlip RandomGaussianBlur "
       "RandomGrayscale RandomHeight RandomHue RandomInvert RandomPerspective RandomPosterization "
       "RandomRotation RandomSaturation RandomSharpness RandomShear RandomTranslation RandomWidth "
       "RandomZoom Solarization",
       read_augmentation, kFree},
      {"Cropping1D", read_cropping<1>},
      {"Cropping2D", read_cropping<2>},
      {"Flatten", read_flatten, kFree},
      {"Permute", read_permute},
      {"RepeatVector", read_repeat_vector},
      {"Reshape", read_reshape_layer, kFree},
      {"TimeDistributed", read_time_distributed, "of what is not stateful"},
      {"ZeroPadding1D", read_padding<1>},
      {"ZeroPadding2D", read_padding<2>},
  };
}

}  // namespace kilonet::compiler
