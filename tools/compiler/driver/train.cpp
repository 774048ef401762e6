// `kilonet train`: the device's own code learns on this machine.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "driver/pipeline.hpp"
#include "driver/sample_files.hpp"
#include "driver/verbs.hpp"
#include "host/live_trainer.hpp"
#include "report/training.hpp"
#include "support/progress.hpp"
#include "support/refusal.hpp"
#include "train/checkpoint.hpp"

namespace kilonet::compiler {
namespace {

using harness::Order;
using Indices = std::vector<std::uint32_t>;

/// Fisher and Yates. std::shuffle differs from library to library.
Indices shuffled(Indices samples, std::uint32_t seed) {
  std::mt19937 random(seed);
  for (std::size_t count = samples.size(); count > 1; --count)
    std::swap(samples[count - 1], samples[random() % count]);
  return samples;
}

void require_ok(Status status) {
  if (status == Status::kNotFinite)
    refuse("the loss or a gradient is not finite; lower --learning-rate, or scale the samples");
  if (status == Status::kNotProbabilities)
    refuse("the model's output is no probability; add --from-logits, or choose another --loss");
  if (status != Status::kOk) refuse("{}", to_string(status));
}

class Course {
 public:
  Course(const Program& program, const HeaderOptions& options, const std::string& checkpoint)
      : trainer_(program, options, checkpoint),
        loss_(program.head->options.loss),
        size_(program.head->forward.outputs[0].tensor.size()),
        classes_(with_rank(program.head->forward.outputs[0].tensor.shape, 1).back()) {}

  LiveTrainer& trainer() { return trainer_; }

  /// The counts of values that a label may have.
  std::vector<std::size_t> label_widths() const {
    const std::set<std::size_t> widths = {
        1,
        loss_ == kilonet::Loss::kSparseCrossEntropy && size_ > classes_ ? size_ / classes_ : size_};
    return {widths.begin(), widths.end()};
  }

  Indices keep(const Samples& samples) {
    Indices kept;
    samples.for_each("computing features", [&](const Sample& sample) {
      kept.push_back(keep(sample));
      const Status status = trainer_.obey(Order::kValidate, kept.back());
      if (status == Status::kWrongTarget) refuse_label();
      require_ok(status);
    });
    return kept;
  }

  Metrics go_through(const Indices& samples, Order::Kind kind) {
    Progress progress(kind == Order::kLearn ? "training" : "validating", samples.size());
    Metrics metrics;
    for (const std::uint32_t sample : samples) {
      require_ok(metrics.add(trainer_.obey(kind, sample)));
      progress.advance();
    }
    return metrics;
  }

  /// Of a regression, accuracy says nothing.
  std::string columns(const Metrics& metrics) const {
    const bool has_classes = has_labels_ || loss_ >= kilonet::Loss::kBinaryCrossEntropy;
    return fmt::format("  {:>15.6g}  {:>8}", metrics.loss(),
                       has_classes ? fmt::format("{:.2f}%", 100 * metrics.accuracy()) : "-");
  }

 private:
  std::uint32_t keep(const Sample& sample) {
    if (!sample.label)
      refuse("it has no label; add --labels, a column of labels, or the key \"y\"");
    const std::size_t count = sample.target.size();
    const bool is_sparse = loss_ == kilonet::Loss::kSparseCrossEntropy;
    const bool is_class =
        is_sparse ? size_ == classes_ && (count == 1 || count == size_) : count == 1 && size_ > 1;
    const float label = is_class ? *sample.label : sample.target[0];
    if (std::isnan(label) ||
        (is_class && (label != std::floor(label) || std::abs(label) > 0x1p24F)))
      refuse_label();
    const auto is_probability = [](float value) { return value >= 0 && value <= 1; };
    if (!is_class && !is_sparse && loss_ >= kilonet::Loss::kBinaryCrossEntropy &&
        !std::all_of(sample.target.begin(), sample.target.end(), is_probability))
      refuse(
          "its label lies outside 0 to 1, which a cross-entropy cannot take; count classes from 0, "
          "or choose another --loss");
    if (!is_class && loss_ == kilonet::Loss::kCategoricalCrossEntropy &&
        sample.target == Floats(count))
      refuse("its label is all zeros, which names no class; set its class to 1");
    has_labels_ = has_labels_ || is_class;
    return trainer_.keep(sample.inputs, is_class ? Floats() : sample.target,
                         is_class ? static_cast<int>(label) : 0);
  }

  [[noreturn]] void refuse_label() const {
    if (size_ == 1) refuse("its label is not one number; give one to a sample");
    if (loss_ == kilonet::Loss::kSparseCrossEntropy && size_ > classes_)
      refuse("its label does not suit the model; give a class from 0 to {} for each of {} rows",
             classes_ - 1, size_ / classes_);
    refuse("its label does not suit the model; give a class from 0 to {}, or {} values",
           classes_ - 1, label_widths().back());
  }

  LiveTrainer trainer_;
  kilonet::Loss loss_;
  std::size_t size_;
  std::size_t classes_;
  bool has_labels_ = false;
};

int epochs_for(const Request& request, const Training& training) {
  const int epochs =
      request.train.epochs.value_or(training.metadata ? training.metadata->epochs : 0);
  if (epochs == 0) refuse("nothing says how long to train; add --epochs");
  return epochs;
}

}  // namespace

void train_model(const Request& request, Diagnostics& diagnostics, const TextSink& print) {
  const bool saves = !request.checkpoint.empty();
  if (saves) require_distinct(request, {request.checkpoint});
  const Imported imported = import_for(request);
  const int epochs = epochs_for(request, imported.training.value());
  const bool resumes = saves && checkpoint_in(request.checkpoint, imported.options.source_hash);
  const Compiled compiled = compile_model(imported, request, diagnostics);
  const Program& program = compiled.program;
  Course course(program, imported.options, request.checkpoint);
  LiveTrainer& trainer = course.trainer();
  const auto store = [&](Order::Kind kind) {
    const Status status = trainer.obey(kind);
    if (status == Status::kOtherModel)
      refuse("{}: this checkpoint is of other layers; give the same --train, or name another file",
             request.checkpoint);
    if (status != Status::kOk)
      refuse("{}: cannot keep a checkpoint here; check the folder and its free space",
             request.checkpoint);
  };
  if (resumes) {
    store(Order::kLoad);
    diagnostics.note("it goes on from epoch {} of {}", trainer.epoch(), request.checkpoint);
  }
  const auto keep = [&](const std::vector<std::string>& paths, const std::string& labels) {
    Samples read({paths, labels, request.csv, course.label_widths()}, imported.inputs,
                 {classes_of(imported.graph)});
    if (request.raw) read.take_as_raw(compiled.model.graph);
    return course.keep(read);
  };
  const Indices samples = keep(request.data, request.labels);
  const Indices held_out =
      request.validation.empty() ? Indices() : keep(request.validation, request.validation_labels);

  print(fmt::format("Training {} weights on {} samples by {}.\n\nepoch  {:>15}  accuracy{}\n",
                    program.head->parameters.value_count(), samples.size(),
                    describe(program.head->options), "loss",
                    held_out.empty() ? "" : "  validation loss  accuracy"));
  const std::uint32_t first = trainer.epoch();
  std::vector<double> losses;
  const auto show = [&](const Metrics& metrics) {
    losses.push_back(static_cast<double>(metrics.loss()));
    print(fmt::format(
        "{:>5}{}{}\n", trainer.epoch(), course.columns(metrics),
        held_out.empty() ? "" : course.columns(course.go_through(held_out, Order::kValidate))));
  };
  show(course.go_through(samples, Order::kValidate));
  for (int i = 0; i < epochs; ++i) {
    concerning(fmt::format("epoch {}", trainer.epoch() + 1), [&] {
      const Metrics metrics = course.go_through(shuffled(samples, trainer.epoch()), Order::kLearn);
      require_ok(trainer.obey(Order::kEndEpoch));
      show(metrics);
    });
    if (saves) store(Order::kSave);
  }
  print(fmt::format("\n{}", loss_curve(losses, first)));
  if (!saves) diagnostics.note("nothing was kept; --checkpoint FILE keeps it");
}

}  // namespace kilonet::compiler
