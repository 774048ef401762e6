// The options that several verbs share, and those of verbs that have many.
#pragma once

#include <CLI/CLI.hpp>

#include "driver/features.hpp"
#include "driver/request.hpp"

namespace kilonet::compiler {

/// A verb's words in `--help`. The example is what follows "kilonet NAME".
struct Verb {
  const char* name;
  const char* summary;
  const char* example;
};

inline CLI::App& add_verb(CLI::App& app, const Verb& verb) {
  return *app.add_subcommand(verb.name, verb.summary)
              ->footer(std::string("Example:\n  kilonet ") + verb.name + ' ' + verb.example);
}

/// A verb that takes a model, and the options of `compile`.
CLI::App& add_model_verb(CLI::App& app, Request& request, const Verb& words);
void add_format_options(CLI::App& verb, Request& request);
void add_sample_options(CLI::App& verb, Request& request);
void add_raw_option(CLI::App& verb, Request& request);
void add_train_options(CLI::App& verb, TrainRequest& train);
/// Those of `kilonet train` alone.
void add_course_options(CLI::App& verb, Request& request);
void add_features_options(CLI::App& verb, FeaturesRequest& request);

/// Rejects an option on the command line that can have no effect on this command.
void require_effect(const CLI::App& verb, const Request& request);
void hide_idle_options_of_export(CLI::App& verb);

/// These judge options by their values, as a flag may switch off what a file gives.
void require_consistent(const Request& request);
void require_consistent_training(const Request& request);

}  // namespace kilonet::compiler
