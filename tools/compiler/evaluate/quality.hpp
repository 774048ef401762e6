// Signal to noise, about the mean, for each part of a model's outputs that has its own meaning.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "evaluate/labels.hpp"
#include "evaluate/noise.hpp"

namespace kilonet::compiler {

/// One channel of an output, or all the probabilities of one softmax or sigmoid.
struct OutputPart {
  std::size_t output;
  /// As "value 3". Empty if the part is the whole output.
  std::string name;
  Noise noise;
  bool is_probability;
  /// How many values of it were seen.
  double count;
};

class Quality {
 public:
  /// Features are what later layers read. Those of one layer count together.
  enum class Values { kOutputs, kFeatures };

  Quality() = default;
  /// For these tensors of a float graph.
  Quality(const Graph& graph, const std::vector<TensorId>& outputs,
          Values values = Values::kOutputs);

  /// The values of each output in one run.
  void add(const std::vector<Floats>& exact, const std::vector<Floats>& given);

  /// Always in the same order.
  std::vector<OutputPart> parts() const;
  /// The index in parts() of the noisiest.
  std::size_t worst_index() const;
  OutputPart worst() const { return parts().at(worst_index()); }
  OutputPart worst_of(std::size_t output) const;

 private:
  struct Channel {
    double count = 0;
    double nonzero = 0;
    double mean = 0;
    /// The sums of squares, about the mean and of the errors.
    double variation = 0;
    double error = 0;

    void add(double exact, double given);
  };
  struct Layout;

  Noise noise_of(const std::vector<int>& channels) const;

  std::shared_ptr<const Layout> layout_;
  std::vector<Channel> channels_;
};

}  // namespace kilonet::compiler
