// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR.
#include <cmath>

#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

/// How `size` outputs lie on `length` inputs.
struct Stretch {
  int length;
  int size;
  bool aligns_corners;
  bool by_centres;

  int less() const { return aligns_corners && size > 1 ? 1 : 0; }

  /// The place in the input of each output. If not `linear`, the index below it is the nearest.
  Floats in_floats(bool linear) const {
    const float half = by_centres ? 0.5F : 0;
    const float scale = static_cast<float>(length - less()) / static_cast<float>(size - less());
    Floats positions;
    for (const int index : axes_between(0, size)) {
      const float at = (static_cast<float>(index) + half) * scale;
      positions.push_back(linear ? at - half : aligns_corners ? std::round(at) : at);
    }
    return positions;
  }

  /// For int8 and int16, TFLite rounds the step to a 1024th of a pixel.
  Floats in_integers() const {
    if (length > 1 << 13 || size > 1 << 13)
      refuse("a side of over 8,192 pixels is not supported in integers; use float32");
    const int step = (1024 * (length - less()) + (size - less()) / 2) / (size - less());
    Floats positions;
    for (const int index : axes_between(0, size))
      positions.push_back(static_cast<float>(index * step + (by_centres ? step / 2 - 512 : 0)) /
                          1024);
    return positions;
  }
};

}  // namespace

template <typename Options>
Values read_resize(const OperatorReader& reader) {
  constexpr bool kLinear = std::is_same_v<Options, tflite::ResizeBilinearOptions>;
  const auto* options = reader.find_options<Options>();
  const Shape sizes = reader.numbers(1);
  Value x = reader.input();
  if (sizes.size() != 2 || size_of(sizes) == 0 || x->rank() != 4)
    refuse("it needs a picture, a height and a width; the file is damaged");
  const auto stretch = [&](int axis) {
    return Stretch{x.dim(axis), sizes[axis - 1], options != nullptr && options->align_corners(),
                   options != nullptr && options->half_pixel_centers()};
  };
  if (!kLinear || x->is_float()) {
    for (const int axis : {2, 1}) x = resample(x, axis, stretch(axis).in_floats(kLinear), kLinear);
    return {x};
  }
  reader.compute();
  const op::Resize resize = x->rounds_as_uint8()
                                ? op::Resize{stretch(1).in_floats(true), stretch(2).in_floats(true)}
                                : op::Resize{stretch(1).in_integers(), stretch(2).in_integers()};
  x = reader.stored_input();
  return {reader.builder().apply_as(x.tensor(), resize, {x})};
}

template Values read_resize<tflite::ResizeBilinearOptions>(const OperatorReader&);
template Values read_resize<tflite::ResizeNearestNeighborOptions>(const OperatorReader&);

}  // namespace kilonet::compiler
