#include "verify/record.hpp"

#include <algorithm>
#include <set>

#include "host/live_model.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// The values that each output has had in the runs where it was new.
class OutputsSeen {
 public:
  explicit OutputsSeen(const Program& program)
      : ports_(program.outputs), values_(program.outputs.size()) {}

  void add(const RecordedSample& sample) {
    run_ = sample.resets ? 0 : run_ + 1;
    const std::size_t first = sample.tensors.size() - ports_.size();
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      if (ports_[i].tensor.cadence.includes(run_) && values_[i].size() < 2)
        values_[i].insert(sample.tensors[first + i]);
    }
  }

  /// The first output that has had fewer different values, which are 1 or 2.
  const Port* with_fewer(std::size_t count) const {
    for (std::size_t i = 0; i < ports_.size(); ++i) {
      if (values_[i].size() < count) return &ports_[i];
    }
    return nullptr;
  }

 private:
  const std::vector<Port>& ports_;
  std::vector<std::set<std::string>> values_;
  int run_ = 0;
};

/// At least `least` runs. Of the next ones up to `most`, those that it takes for the outputs to
/// vary.
Recording record_between(const Program& program, const Samples& samples, std::size_t least,
                         std::size_t most) {
  LiveModel model(program);
  OutputsSeen seen(program);
  Recording recording;
  std::size_t needed = least;
  samples.for_each("running the samples", [&](const Sample& sample) {
    const Port* const steady = seen.with_fewer(2);
    if (recording.size() >= (steady == nullptr ? least : most)) return;
    const Port* const missing = seen.with_fewer(1);
    const bool resets = recording.empty() || sample.starts;
    seen.add(recording.emplace_back(RecordedSample{resets, model.run_raw(sample.inputs, resets)}));
    if (seen.with_fewer(2) != steady || seen.with_fewer(1) != missing)
      needed = std::max(needed, recording.size());
  });
  recording.resize(std::min(needed, recording.size()));
  return recording;
}

bool has_only_zeros(const Program& program, const RecordedSample& sample) {
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Tensor& input = program.inputs[i].tensor;
    if (input.is_index() || sample.tensors[i] != input.zeros().data) return false;
  }
  return true;
}

}  // namespace

Recording record(const Program& program, const Samples& samples, std::size_t count) {
  return record_between(program, samples, count, count);
}

Recording record_until_varied(const Program& program, const Samples& samples, std::size_t count) {
  return record_between(program, samples, count, 10 * count);
}

void require_telling(const Program& program, const Recording& recording) {
  OutputsSeen seen(program);
  for (const RecordedSample& sample : recording) seen.add(sample);
  if (const Port* const missing = seen.with_fewer(1)) {
    refuse(
        "the output {} takes {} steps in a row, so a self-test of these {} would check no weight; "
        "give --data and --max-samples at least so many",
        literal(missing->tensor.name), missing->tensor.cadence.first + 1, recording.size());
  }
  if (std::all_of(recording.begin(), recording.end(),
                  [&](const RecordedSample& sample) { return has_only_zeros(program, sample); })) {
    refuse(
        "the first {} sample(s) hold only zeros, so a self-test of them would not check the "
        "weights; start --data with others",
        recording.size());
  }
}

}  // namespace kilonet::compiler
