#include "verify/device_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kilonet/selftest/log.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Kind = Verdict::Kind;
using selftest::detail::kFloatsInLine;
using Values = std::vector<std::uint32_t>;

/// Walks the lines that a run must have, in the order that the board computes them.
class RunComparison {
 public:
  RunComparison(const Program& program, const Recording& recording, const DeviceRun& run)
      : program_(program), recording_(recording), run_(run), tensors_(recorded_tensors(program)) {
    for (std::size_t i = 0; i < tensors_.size(); ++i)
      tolerances_.push_back(tensors_[i].is_float() ? tolerance_of(recording, i) : 0);
  }

  Verdict verdict() {
    for (std::size_t sample = 0; sample < recording_.size(); ++sample) {
      for (std::size_t tensor = 0; tensor < tensors_.size(); ++tensor) {
        const std::string difference = tensors_[tensor].is_float() && !is_input(tensor)
                                           ? compare_floats(sample, tensor)
                                           : compare_sums(sample, tensor);
        if (!difference.empty()) return differs(sample, tensor, difference);
      }
    }
    if (run_.failures.value_or(0) > 0) {
      return {Kind::kDiffers, lost_ ? "the board reports wrong outputs, but " + gap(*lost_)
                                    : "every layer matches, but the board reports wrong outputs, "
                                      "so its expected ones are damaged; flash it again"};
    }
    if (lost_) return {Kind::kUnusable, gap(*lost_)};
    if (!run_.failures)
      return {Kind::kUnusable, "it is cut short before its result; capture until PASS or FAIL"};
    return {Kind::kMatches, fmt::format("the board matches this machine; samples: {}, layers: {}",
                                        recording_.size(), program_.steps.size())};
  }

 private:
  bool is_input(std::size_t tensor) const { return tensor < program_.inputs.size(); }

  std::optional<std::size_t> step_of(std::size_t tensor) const {
    const std::size_t step = tensor - program_.inputs.size();
    return is_input(tensor) || step >= program_.steps.size() ? std::nullopt : std::optional(step);
  }

  std::string name_of(std::size_t tensor) const {
    if (const auto step = step_of(tensor)) {
      std::vector<std::string> names;
      for (const SourceLayer& source : program_.steps[*step].sources)
        names.push_back(describe(source));
      return fmt::to_string(fmt::join(names, " + "));
    }
    return (is_input(tensor) ? "the input " : "the output ") + literal(tensors_[tensor].name);
  }

  /// Null for a line that did not arrive.
  const Values* line(const LineKey& key, std::size_t size) {
    const auto found = run_.lines.find(key);
    if (found != run_.lines.end() && found->second.size() == size) return &found->second;
    if (!lost_) lost_ = key;
    return nullptr;
  }

  std::string compare_sums(std::size_t sample, std::size_t tensor) {
    const std::string& bytes = recording_[sample].tensors[tensor];
    const Values* const got = line({sample, tensor, 0}, 1);
    if (got == nullptr || got->front() == selftest::detail::checksum(bytes.data(), bytes.size()))
      return "";
    if (is_input(tensor)) return "the board's copy of the sample is damaged; flash it again";
    return floats_moved_ ? "its integers are not this machine's. Floats before it differ within "
                           "the tolerance, which can move a rounding; keep the model all integer "
                           "for an exact test"
                         : "its integers are not this machine's";
  }

  std::string compare_floats(std::size_t sample, std::size_t tensor) {
    const auto expected = elements_of<std::uint32_t>(recording_[sample].tensors[tensor]);
    for (std::size_t first = 0; first < expected.size(); first += kFloatsInLine) {
      const Values* const got =
          line({sample, tensor, first}, std::min(kFloatsInLine, expected.size() - first));
      for (std::size_t i = 0; got != nullptr && i < got->size(); ++i) {
        const std::uint32_t wanted = expected[first + i];
        floats_moved_ = floats_moved_ || (*got)[i] != wanted;
        if (selftest::detail::agrees((*got)[i], wanted, tolerances_[tensor])) continue;
        return fmt::format("value {} is {} on the board and {} here, with a tolerance of {:.3g}",
                           first + i, detail::from_bits((*got)[i]), detail::from_bits(wanted),
                           tolerances_[tensor]);
      }
    }
    return "";
  }

  Verdict differs(std::size_t sample, std::size_t tensor, const std::string& how) const {
    const std::string text =
        fmt::format("{} {} in sample {}: {}", name_of(tensor),
                    lost_ ? "differs" : "is the first to differ,", sample, how);
    if (!lost_) return {Kind::kDiffers, text, step_of(tensor)};
    return {Kind::kDiffers, text + ". It may not be the first: " + gap(*lost_), step_of(tensor)};
  }

  std::string gap(const LineKey& key) const {
    const std::string place = fmt::format("{} in sample {}", name_of(key[1]), key[0]);
    if (run_.failures || run_.lines.upper_bound(key) != run_.lines.end()) {
      return fmt::format(
          "a line of {} is lost or damaged; capture again, at a lower baud rate if need be", place);
    }
    return fmt::format("it is cut short at {}; the board stopped there, or the capture did", place);
  }

  const Program& program_;
  const Recording& recording_;
  const DeviceRun& run_;
  std::vector<Tensor> tensors_;
  std::vector<float> tolerances_;
  /// The first line that is missing.
  std::optional<LineKey> lost_;
  bool floats_moved_ = false;
};

Verdict without_start(const DeviceRun& run) {
  const std::string text =
      "its first line is lost or damaged; start the capture, then reset the board";
  if (run.failures.value_or(0) == 0) return {Kind::kUnusable, text};
  return {Kind::kDiffers, "the board reports wrong outputs, but " + text};
}

}  // namespace

std::vector<Verdict> judge(const std::vector<DeviceRun>& runs, const Program& program,
                           std::uint64_t model_hash, const Samples& samples) {
  const std::uint64_t build = build_hash(program);
  Recording recording;
  const auto verdict_on = [&](const DeviceRun& run) -> Verdict {
    if (!run.identity) return without_start(run);
    const TestIdentity& identity = *run.identity;
    if (identity.model != model_hash) {
      return {Kind::kUnusable,
              "it is of another model file; name the one that the self-test was made from"};
    }
    if (identity.build != build) {
      return {Kind::kUnusable,
              "it is of this model with other options, other calibration samples or another "
              "version of Kilonet; give the options that the self-test was made with"};
    }
    const std::size_t count = std::min(identity.sample_count, samples.size());
    if (recording.size() != count) recording = record(program, samples, count);
    if (identity.samples != samples_hash(program, recording)) {
      return {Kind::kUnusable,
              "it is of other samples; give the --data that the self-test was made with"};
    }
    return RunComparison(program, recording, run).verdict();
  };
  std::vector<Verdict> verdicts;
  verdicts.reserve(runs.size());
  for (const DeviceRun& run : runs) verdicts.push_back(verdict_on(run));
  return verdicts;
}

}  // namespace kilonet::compiler
