// A tensor is a matrix with a column for each run of its last axis.
#include "evaluate/floats.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <stdexcept>

#include "evaluate/pictures.hpp"

namespace kilonet::compiler {
namespace {

/// What a sum or a maximum starts from.
float start_of(bool maximum) {
  if (maximum) return -INFINITY;
  return 0;
}

using Matrix = Eigen::MatrixXf;

Matrix matrix_of(const Tensor& tensor, int rows) {
  return Eigen::Map<const Matrix>(tensor.floats().data(), rows, tensor.size() / rows);
}

Matrix matrix_of(const Tensor& tensor) { return matrix_of(tensor, tensor.shape.back()); }

Floats values_of(const Matrix& matrix) { return {matrix.data(), matrix.data() + matrix.size()}; }

Matrix mapped(const op::Unary& unary, const Matrix& x) {
  return x.unaryExpr([&](float value) { return value_of(unary, value); });
}

Floats activated(Floats values, Activation activation) {
  for (float& value : values) value = std::min(std::max(value, activation.low), activation.high);
  return values;
}

/// `weights` has a column for each channel.
Matrix weighed(const Matrix& weights, const Matrix& bias, const Matrix& x) {
  const Matrix sums = weights.transpose() * x;
  return sums.colwise() + bias.col(0);
}

Matrix bias_of(const Operands& operands) {
  const int channels = operands.output().shape.back();
  return operands.has_input(2) ? matrix_of(operands.input(2), channels)
                               : Matrix::Zero(channels, 1).eval();
}

/// Calls visit(output pixel, tap, input pixel) for each tap that is not padding.
template <typename Visit>
void for_each_tap(const SlidingWindow& window, const Operands& operands, Visit visit) {
  const auto in = PictureShape::of(operands.input().shape);
  const auto out = PictureShape::of(operands.output().shape);
  const detail::Slide& rows = window.rows.slide;
  const detail::Slide& columns = window.columns.slide;
  for (int pixel = 0; pixel < operands.output().shape[0] * out.pixels(); ++pixel) {
    for (int tap = 0; tap < rows.size * columns.size; ++tap) {
      const int y =
          rows.origin(pixel / out.width % out.height) + tap / columns.size * rows.dilation;
      const int x = columns.origin(pixel % out.width) + tap % columns.size * columns.dilation;
      if (y < 0 || y >= in.height || x < 0 || x >= in.width) continue;
      visit(pixel, tap, pixel / out.pixels() * in.pixels() + y * in.width + x);
    }
  }
}

int pixels_of(const Tensor& tensor) { return tensor.size() / tensor.shape.back(); }

Floats compute(const op::Dense& dense, const Operands& operands) {
  const Matrix sums =
      weighed(matrix_of(operands.input(1)), bias_of(operands), matrix_of(operands.input()));
  return activated(values_of(sums), dense.activation);
}

Matrix patch_matrix(const SlidingWindow& window, const Operands& operands) {
  const Matrix x = matrix_of(operands.input());
  Matrix patches = Matrix::Zero(window.rows.slide.size * window.columns.slide.size * x.rows(),
                                pixels_of(operands.output()));
  for_each_tap(window, operands, [&](int pixel, int tap, int source) {
    patches.col(pixel).segment(tap * x.rows(), x.rows()) = x.col(source);
  });
  return patches;
}

Floats compute(const op::Conv& conv, const Operands& operands) {
  const Matrix patches = patch_matrix(conv.window, operands);
  const Matrix weights = matrix_of(operands.input(1), static_cast<int>(patches.rows()));
  return activated(values_of(weighed(weights, bias_of(operands), patches)), conv.activation);
}

Floats compute(const op::Depthwise& depthwise, const Operands& operands) {
  const Matrix x = matrix_of(operands.input());
  const Matrix weights = matrix_of(operands.input(1));
  const Eigen::Index multiplier = weights.rows() / x.rows();
  Matrix sums = bias_of(operands).replicate(1, pixels_of(operands.output()));
  for_each_tap(depthwise.window, operands, [&](int pixel, int tap, int source) {
    for (Eigen::Index channel = 0; channel < weights.rows(); ++channel) {
      sums(channel, pixel) += weights(channel, tap) * x(channel / multiplier, source);
    }
  });
  return activated(values_of(sums), depthwise.activation);
}

Floats compute(const op::Pool& pool, const Operands& operands) {
  const Matrix x = matrix_of(operands.input());
  Matrix y = Matrix::Constant(x.rows(), pixels_of(operands.output()), start_of(!pool.average));
  Floats counts(y.cols());
  for_each_tap(pool.window, operands, [&](int pixel, int /*tap*/, int source) {
    if (pool.average) {
      y.col(pixel) += (x.col(source) - y.col(pixel)) / ++counts[pixel];
    } else {
      y.col(pixel) = y.col(pixel).cwiseMax(x.col(source));
    }
  });
  return activated(values_of(y), pool.activation);
}

Floats compute(const op::Reduce& reduce, const Operands& operands) {
  using Kind = op::Reduce::Kind;
  const Floats x = operands.input().floats();
  const std::vector<int> places =
      Walk::repeating(operands.output().shape, operands.input().shape).offsets();
  Floats y(operands.output().size(), start_of(reduce.kind == Kind::kMax));
  const float share = reduce.kind == Kind::kMean ? float(y.size()) / float(x.size()) : 1;
  for (std::size_t i = 0; i < x.size(); ++i) {
    float& result = y[places[i]];
    result = reduce.kind == Kind::kMax ? std::max(result, x[i]) : result + share * x[i];
  }
  return y;
}

Floats compute(const op::Binary& binary, const Operands& operands) {
  const auto repeated = [&](const Tensor& input) {
    return permuted(input.floats(),
                    Walk::repeating(input.shape, operands.output().shape).offsets());
  };
  Floats y = repeated(operands.input(0));
  const Floats b = repeated(operands.input(1));
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = value_of(binary.kind, y[i], b[i]);
  return activated(y, binary.activation);
}

Floats compute(const op::Unary& unary, const Operands& operands) {
  return values_of(mapped(unary, matrix_of(operands.input(), 1)));
}

Floats compute(const op::Softmax& softmax, const Operands& operands) {
  Matrix x = matrix_of(operands.input());
  for (auto run : x.colwise()) {
    run = mapped({Function::kExp}, softmax.beta * (run.array() - run.maxCoeff()));
    run /= run.sum();
  }
  return values_of(x);
}

Floats compute(const op::LayerNorm& normalise, const Operands& operands) {
  Matrix x = matrix_of(operands.input());
  for (auto run : x.colwise()) {
    run.array() -= run.mean();
    run /= std::sqrt(run.array().square().mean() + normalise.epsilon);
  }
  return values_of(x);
}

Floats compute(const op::LogSoftmax& /*softmax*/, const Operands& operands) {
  Matrix x = matrix_of(operands.input());
  for (auto run : x.colwise()) {
    run.array() -= run.maxCoeff();
    run.array() -= std::log(mapped({Function::kExp}, run).sum());
  }
  return values_of(x);
}

Floats compute(const op::L2Norm& /*normalise*/, const Operands& operands) {
  Matrix x = matrix_of(operands.input());
  for (auto run : x.colwise()) run /= std::max(run.norm(), 1e-6F);
  return values_of(x);
}

Floats compute(const op::Resize& resize, const Operands& operands) {
  return resized(resize, operands.input());
}

Floats compute(const op::Detect& detect, const Operands& operands) {
  return detections(detect, operands);
}

Floats compute(const op::MatMul& /*product*/, const Operands& operands) {
  const Shape& shape = operands.output().shape;
  const Matrix a = matrix_of(operands.input(0));
  const Matrix b = matrix_of(operands.input(1));
  Matrix y(shape[2], shape[0] * shape[1]);
  for (Eigen::Index i = 0; i < shape[0]; ++i) {
    y.middleCols(i * shape[1], shape[1]) =
        b.middleCols(i * shape[2] % b.cols(), shape[2]).transpose() *
        a.middleCols(i * shape[1] % a.cols(), shape[1]);
  }
  return values_of(y);
}

Floats compute(const op::ArgMax& search, const Operands& operands) {
  const Matrix x = matrix_of(operands.input());
  Floats y;
  for (const auto run : x.colwise()) {
    const auto best = search.least ? std::min_element(run.begin(), run.end())
                                   : std::max_element(run.begin(), run.end());
    y.push_back(static_cast<float>(best - run.begin()));
  }
  return y;
}

Floats compute(const op::Pad& pad, const Operands& operands) {
  Walk inside = {operands.input().shape, strides_of(operands.output().shape)};
  for (std::size_t axis = 0; axis < pad.before.size(); ++axis) {
    inside.start += pad.before[axis] * inside.strides[axis];
  }
  const std::vector<int> places = inside.offsets();
  const Floats x = operands.input().floats();
  Floats y(operands.output().size(), pad.value);
  for (std::size_t i = 0; i < x.size(); ++i) y[places[i]] = x[i];
  return y;
}

/// A recurrent layer's state, with a column for each sequence of the batch.
class Cell {
 public:
  Cell(const op::Recurrent& layer, const Operands& operands, const CellArithmetic& arithmetic)
      : layer_(layer),
        arithmetic_(arithmetic),
        weights_(matrix_of(operands.input(3))),
        bias_(matrix_of(operands.input(4))),
        units_(weights_.rows()) {
    const auto initial = [&](std::size_t input) {
      return operands.has_input(input) ? matrix_of(operands.input(input))
                                       : Matrix::Zero(units_, operands.input().shape[0]).eval();
    };
    hidden = initial(op::Recurrent::kFirstState);
    memory = initial(op::Recurrent::kFirstState + 1);
  }

  /// `fresh` holds the sums of the step's input.
  void step(const Matrix& fresh) {
    using Kind = op::Recurrent::Cell;
    const Matrix recalled = weighed(weights_, bias_, hidden);
    const Matrix sums = fresh + recalled;
    const auto gate = [&](int index) { return applied(layer_.gate, part(sums, index)); };
    if (layer_.cell == Kind::kSimple) {
      hidden = applied(layer_.activation, sums);
    } else if (layer_.cell == Kind::kLstm) {
      const Matrix learnt = gate(0).cwiseProduct(applied(layer_.activation, part(sums, 2)));
      memory = mapped({Function::kClamp, -layer_.memory_limit, layer_.memory_limit},
                      gate(1).cwiseProduct(memory) + learnt);
      hidden = gate(3).cwiseProduct(applied(layer_.recall, memory));
      memory = memory.unaryExpr([&](float value) { return arithmetic_.memory(value); });
    } else {
      const Matrix reset = layer_.cell == Kind::kGru
                               ? gate(1).cwiseProduct(part(recalled, 2)).eval()
                               : part(weighed(weights_, bias_, gate(1).cwiseProduct(hidden)), 2);
      const Matrix candidate = applied(layer_.activation, part(fresh, 2) + reset);
      hidden = candidate + gate(0).cwiseProduct(hidden - candidate);
    }
    hidden = hidden.unaryExpr([&](float value) { return arithmetic_.hidden(value); });
  }

  Matrix hidden;
  Matrix memory;

 private:
  Matrix part(const Matrix& sums, int gate) const { return sums.middleRows(gate * units_, units_); }

  Matrix applied(const op::Unary& unary, const Matrix& x) const {
    return x.unaryExpr([&](float value) { return arithmetic_.apply(unary, value); });
  }

  const op::Recurrent& layer_;
  const CellArithmetic& arithmetic_;
  Matrix weights_;
  Matrix bias_;
  Eigen::Index units_;
};

Floats compute(const Operation& /*move*/, const Operands& /*operands*/) {
  throw std::logic_error("a move is no float layer");
}

}  // namespace

std::vector<Floats> compute_sequence(const op::Recurrent& layer, const Operands& operands,
                                     const CellArithmetic& arithmetic) {
  const int steps = operands.input().shape[1];
  const Matrix fresh = weighed(matrix_of(operands.input(1)), matrix_of(operands.input(2)),
                               matrix_of(operands.input()));
  Cell cell(layer, operands, arithmetic);
  Matrix sequence(cell.hidden.rows(), fresh.cols());
  Matrix memories = sequence;
  for (int step = 0; step < steps; ++step) {
    const auto now =
        Eigen::seqN(layer.backward ? steps - 1 - step : step, cell.hidden.cols(), steps);
    cell.step(fresh(Eigen::all, now));
    sequence(Eigen::all, now) = cell.hidden;
    memories(Eigen::all, now) = cell.memory;
  }
  return {values_of(layer.sequence ? sequence : cell.hidden), values_of(cell.hidden),
          values_of(cell.memory), values_of(sequence), values_of(memories)};
}

Floats patches_of(const SlidingWindow& window, const Operands& operands) {
  return values_of(patch_matrix(window, operands));
}

std::vector<Floats> compute_floats(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  if (const auto* layer = std::get_if<op::Recurrent>(&operation)) {
    const auto apply = [](const op::Unary& unary, float x) { return value_of(unary, x); };
    const auto keep = [](float x) { return x; };
    return compute_sequence(*layer, operands, {apply, keep, keep});
  }
  return {std::visit([&](const auto& layer) { return compute(layer, operands); }, operation)};
}

}  // namespace kilonet::compiler
