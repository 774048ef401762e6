#include "export/flatbuffer.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>

#include "kilonet/compat/circle_copy.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

namespace slot = detail::slot;
using Vector = detail::FlatFile::Vector;

template <typename T>
std::string bytes_of_all(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Scales and zero points change in place. Data is collected, since a buffer may be shared.
class Exporter {
 public:
  explicit Exporter(std::string file)
      : old_(std::move(file)), new_(old_), stream_(stream_of(old_)), file_(stream_.get()) {}

  void widen(const WiderFormat& format) {
    for (std::uint32_t i = 0; i < file_.tensors().count; ++i) {
      const Vector zero_points = file_.vector(quantisation_of(i), slot::kZeroPoints, 8);
      if (data_of(i).count != 0 || scales_in(old_, i) != format.old.scaling.scales ||
          zero_points.count != 1 ||
          file_.at<std::int64_t>(zero_points.first) != format.old.zero_point())
        continue;
      put_scales(i, format.scaling.scales);
      new_.replace(zero_points.first, 8, bytes_of_all(Integers{format.scaling.zero_point}));
    }
  }

  /// An integer bias waits for rescale_bias().
  void put(const LearntTensor& learnt) {
    const Tensor& stored = learnt.stored;
    if (learnt.index < 0) {
      refuse("{} computes its weights, so the file has no place for them; export to .npz",
             describe(learnt.layer));
    }
    if (stored.is_index()) {
      biases_[learnt.index] = &learnt;
    } else if (!stored.is_float()) {
      put_integers(learnt);
    } else if (static_cast<int>(data_of(learnt.index).count) == stored.bytes()) {
      data_[learnt.index] = bytes_of_all(learnt.values);
    } else {
      put_halves(learnt);
    }
  }

  /// A bias has the scale of its sum: that of the input times that of the weights.
  void rescale_bias(const Operands& operands) {
    const Origin* const bias = operands.has_input(2) ? operands.input(2).origin.get() : nullptr;
    if (bias == nullptr || !bias->stored->is_index()) return;
    const Floats before = sum_scales(old_, operands.node.source.index);
    const Floats after = sum_scales(new_, operands.node.source.index);
    const auto learnt = biases_.find(bias->index);
    if (learnt == biases_.end() && before == after) return;

    Tensor tensor = *bias->stored;
    Integers raw = tensor.integers();
    Noise noise;
    for (std::size_t i = 0; i < raw.size(); ++i) {
      const auto scale = static_cast<double>(after[i % after.size()]);
      const double real =
          learnt != biases_.end()
              ? static_cast<double>(learnt->second->values[i])
              : static_cast<double>(raw[i]) * static_cast<double>(before[i % before.size()]);
      if (!(std::abs(real / scale) < std::ldexp(0.75, 8 * bytes_of(tensor.type) - 1)))
        refuse("the bias of {} no longer fits {}; export to .npz, and quantise the float model",
               describe(operands.node.source), name_of(tensor.type));
      raw[i] = std::llround(real / scale);
      noise.add(real, static_cast<double>(raw[i]) * scale);
    }
    tensor.set_integers(raw);
    const auto [entry, is_new] = data_.emplace(bias->index, tensor.data.value());
    if (entry->second != tensor.data)
      refuse("{} shares its bias with a layer of another scale; export to .npz",
             describe(operands.node.source));
    put_scales(bias->index, after);
    if (is_new && learnt != biases_.end())
      roundings_.push_back({learnt->second, std::string(name_of(tensor.type)), noise});
  }

  ExportedFile finish() {
    for (const auto& [index, bias] : biases_) {
      if (data_.count(index) == 0)
        refuse("the bias of {} has no scale; export to .npz", describe(bias->layer));
    }
    std::vector<std::uint32_t> indices;
    indices.reserve(data_.size());
    for (const auto& entry : data_) indices.push_back(entry.first);
    const TemporaryFolder folder;
    const Path path = folder.path() / "model";
    const Stream from = stream_of(new_);
    const Stream to(std::fopen(path.c_str(), "wb"), std::fclose);
    detail::CircleFile source(from.get());
    detail::CircleCopy copy(source, {indices.data(), indices.size()}, to.get());
    if (!copy.is_possible())
      refuse("a trained tensor shares its data, which lies outside the FlatBuffer; export to .npz");
    const auto put_data = [&](std::size_t i) {
      const std::string& data = data_.at(indices[i]);
      std::fwrite(data.data(), 1, data.size(), to.get());
    };
    if (!to || !copy.write(put_data) || std::fflush(to.get()) != 0)
      refuse("cannot write {}", path.string());
    return {read_file(path), std::move(roundings_)};
  }

 private:
  Vector data_of(std::uint32_t tensor) { return file_.bytes_of(file_.buffer_of(tensor)); }

  detail::FlatFile::Position quantisation_of(std::uint32_t tensor) {
    return file_.child(file_.item(file_.tensors(), tensor), slot::kQuantisation);
  }

  Floats scales_in(const std::string& bytes, std::uint32_t tensor) {
    const Vector scales = file_.vector(quantisation_of(tensor), slot::kScales);
    return elements_of<float>(
        std::string_view(bytes).substr(scales.first, 4 * std::size_t{scales.count}));
  }

  /// As many as the file has.
  void put_scales(std::uint32_t tensor, const Floats& values) {
    const Vector scales = file_.vector(quantisation_of(tensor), slot::kScales);
    for (std::size_t i = 0; i < scales.count; ++i)
      new_.replace(scales.first + 4 * i, 4, bytes_of_all(Floats{values[i % values.size()]}));
  }

  Floats sum_scales(const std::string& bytes, int layer) {
    const Vector inputs = file_.vector(file_.item(file_.operators(), layer), slot::kInputs);
    const float input = scales_in(bytes, file_.at<std::uint32_t>(inputs.first)).at(0);
    Floats scales = scales_in(bytes, file_.at<std::uint32_t>(inputs.first + 4));
    for (float& scale : scales) scale *= input;
    return scales;
  }

  void put_halves(const LearntTensor& learnt) {
    const std::vector<Eigen::half> halves(learnt.values.begin(), learnt.values.end());
    const Floats rounded(halves.begin(), halves.end());
    if (!std::all_of(rounded.begin(), rounded.end(), [](float x) { return std::isfinite(x); }))
      refuse("a weight of {} is too great for float16; export to .npz", describe(learnt.layer));
    note(learnt, "float16", rounded);
    data_[learnt.index] = bytes_of_all(halves);
  }

  /// Symmetric, with the greatest weight of each scale at 127.
  void put_integers(const LearntTensor& learnt) {
    Tensor tensor = learnt.stored;
    if (tensor.type != ElementType::kInt8 || tensor.zero_point() != 0)
      refuse("the weights of {} are not symmetric int8; export to .npz", describe(learnt.layer));
    Floats& scales = tensor.scaling.scales;
    const std::size_t run =
        scales.size() == 1
            ? 1
            : strides_of(tensor.shape)[resolve_axis(tensor.scaling.axis, tensor.rank())];
    const auto channel = [&](std::size_t i) { return i / run % scales.size(); };
    Floats peaks(scales.size());
    std::vector<bool> was_full(scales.size());
    const Integers old = tensor.integers();
    for (std::size_t i = 0; i < old.size(); ++i) {
      peaks[channel(i)] = std::max(peaks[channel(i)], std::abs(learnt.values[i]));
      if (std::abs(old[i]) >= 127) was_full[channel(i)] = true;
    }
    for (std::size_t i = 0; i < scales.size(); ++i) {
      // A converter gives tiny weights a coarser scale, so that their bias fits.
      const float scale = std::max(peaks[i] / 127, was_full[i] ? 0 : scales[i]);
      if (std::isnormal(scale)) scales[i] = scale;
    }
    Integers raw;
    for (const float value : learnt.values)
      raw.push_back(value == 0 ? 0 : std::lround(value / scales[channel(raw.size())]));
    tensor.set_integers(raw);
    note(learnt, "int8", tensor.floats());
    data_[learnt.index] = tensor.data.value();
    put_scales(learnt.index, scales);
  }

  void note(const LearntTensor& learnt, const char* type, const Floats& rounded) {
    roundings_.push_back({&learnt, type, {}});
    roundings_.back().noise.add(learnt.values, rounded);
  }

  const std::string old_;
  std::string new_;
  Stream stream_;
  detail::CircleFile file_;
  /// By the tensor's index.
  std::map<std::uint32_t, std::string> data_;
  std::map<std::uint32_t, const LearntTensor*> biases_;
  std::vector<RoundedTensor> roundings_;
};

}  // namespace

ExportedFile exported(std::string file, const Graph& graph,
                      const std::vector<LearntTensor>& tensors,
                      const std::vector<WiderFormat>& formats) {
  Exporter exporter(std::move(file));
  for (const WiderFormat& format : formats) {
    if (!format.is_shared_with_body) exporter.widen(format);
  }
  for (const LearntTensor& tensor : tensors) exporter.put(tensor);
  for (const Node& node : graph.nodes) {
    if (is_weighted(node.operation)) exporter.rescale_bias({graph, node});
  }
  return exporter.finish();
}

}  // namespace kilonet::compiler
