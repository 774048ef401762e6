#include <algorithm>

#include "cli/options.hpp"

namespace kilonet::compiler {
namespace {

template <typename Enumeration, std::size_t Count>
CLI::Option* add_choice(CLI::App& verb, const char* name, std::optional<Enumeration>& choice,
                        const Spelling (&list)[Count], const char* help) {
  std::vector<std::string> words;
  for (const Spelling& spelling : list) words.emplace_back(spelling.option);
  const auto take = [&choice, words](const std::string& word) {
    choice = static_cast<Enumeration>(std::find(words.begin(), words.end(), word) - words.begin());
  };
  return verb.add_option_function<std::string>(name, take, help)->check(CLI::IsMember(words));
}

}  // namespace

void add_train_options(CLI::App& verb, TrainRequest& train) {
  verb.option_defaults()->group("Training");
  verb.add_option("--train", train.layers,
                  "The layers that learn: a count of last ones, names, all, biases or metadata")
      ->allow_extra_args(false);
  verb.add_flag("--biases-only", train.biases_only, "Their weights stay frozen");
  add_choice(verb, "--optimizer", train.optimiser, kOptimisers, "adam by default");
  add_choice(verb, "--loss", train.loss, kLosses, "By default the one that suits the last layer");
  verb.add_flag("--from-logits", train.from_logits, "The output is no probability yet");
  add_choice(verb, "--reduction", train.reduction, kReductions, "Over a batch; mean by default");
  verb.add_option("--batch-size", train.batch_size, "The samples of an update; 1 by default")
      ->check(CLI::Range(1, INT32_MAX));
  verb.add_option("--learning-rate", train.learning_rate, "0.001 by default");
  verb.add_option("--momentum", train.momentum, "SGD with this momentum");
  verb.option_defaults()->group("Options");
}

void add_course_options(CLI::App& verb, Request& request) {
  verb.add_option("--data", request.data, "Samples with labels, as for --calibration")
      ->required()
      ->allow_extra_args(false);
  CLI::Option* const validation =
      verb.add_option("--validation", request.validation, "Samples that are only scored")
          ->allow_extra_args(false);
  verb.add_option("--validation-labels", request.validation_labels,
                  "If they have a file of their own")
      ->needs(validation);
  verb.add_option("--epochs", request.train.epochs, "The passes through the samples")
      ->check(CLI::Range(1, INT32_MAX));
  verb.add_option("--checkpoint", request.checkpoint,
                  "The file to go on from, and to save each epoch in");
}

void require_consistent_training(const Request& request) {
  const TrainRequest& train = request.train;
  const ScheduleOptions& options = request.schedule;
  if (!train.is_asked()) {
    if (train.biases_only || train.optimiser || train.loss || train.from_logits ||
        train.reduction || train.batch_size || train.learning_rate || train.momentum)
      throw CLI::ValidationError("the options of training have no use without --train");
    return;
  }
  const std::pair<bool, std::string> others[] = {
      {request.stream, "--stream"},
      {options.split.is_asked(), "--split"},
      {!options.offload.lists.empty(), "--offload"},
      {!request.custom_operators.empty(), "--custom"},
      {options.updatable, "--updatable"},
      {request.max_loss.has_value(), "--max-loss"},
      {options.max_ram != 0, "--max-ram"},
      {request.emit != "header" && request.emit != "nnfw", "--emit " + request.emit}};
  for (const auto& [is_given, name] : others) {
    if (is_given) throw CLI::ValidationError("--train excludes " + name);
  }
}

}  // namespace kilonet::compiler
