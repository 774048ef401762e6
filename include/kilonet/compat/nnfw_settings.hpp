// How a session trains: as its file's metadata says, or as an nnfw_train_info does.
#pragma once

#include <climits>

#include "kilonet/compat/nnfw_model.hpp"

namespace kilonet::detail {

/// Null, or else why something cannot be done.
using NnfwFault = const char*;

inline TrainOptions with_fixed(TrainOptions options, const NnfwModel& model) noexcept {
  const TrainOptions& own = model.options;
  options.momentum = own.momentum;
  if (model.fixed.optimiser) options.optimiser = own.optimiser;
  if (model.fixed.loss) {
    options.loss = own.loss;
    options.from_logits = own.from_logits;
  }
  if (model.fixed.reduction) options.reduction = own.reduction;
  if (model.fixed.batch_size) options.batch_size = own.batch_size;
  if (model.fixed.learning_rate) options.learning_rate = own.learning_rate;
  return options;
}

/// As in onert-micro, `info.loss_info` is not read: `options` keeps its loss and its reduction.
inline NnfwFault take_info(const nnfw_train_info& info, TrainOptions& options) noexcept {
  const std::uint32_t optimiser = number_of(info.opt);
  if (optimiser != NNFW_TRAIN_OPTIMIZER_SGD && optimiser != NNFW_TRAIN_OPTIMIZER_ADAM)
    return "the optimiser is not defined";
  options.batch_size = info.batch_size <= INT_MAX ? static_cast<int>(info.batch_size) : 0;
  options.learning_rate = info.learning_rate;
  options.optimiser = Optimiser::kSgd;
  if (optimiser == NNFW_TRAIN_OPTIMIZER_ADAM) {
    options.optimiser = Optimiser::kAdam;
    options.beta1 = info.adam_opt.beta;
    options.beta2 = info.adam_opt.beta2;
    options.epsilon = info.adam_opt.epsilon;
  }
  return are_valid(options) ? nullptr : "the batch size, the rate or adam_opt is out of range";
}

/// `is_chosen` tells of an NnfwLayer whether it is to learn.
template <typename IsChosen>
NnfwFault check_choice(const NnfwModel& model, IsChosen is_chosen) noexcept {
  bool has_any = false;
  for (const NnfwLayer& layer : model.layers) {
    const bool learns = is_chosen(layer);
    has_any = has_any || learns;
    if (layer.owner == NnfwLayer::kFrozen) {
      if (learns) return "a chosen operator is frozen; compile it in with --train";
    } else if (learns != is_chosen(NnfwLayer{layer.owner, layer.owner})) {
      return "two operators share a tensor; choose both or neither";
    }
  }
  return has_any ? nullptr : "no chosen operator has weights";
}

}  // namespace kilonet::detail
