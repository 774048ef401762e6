// The nnfw functions of one model, and what an application in C++ relies on.
#include <cstddef>
#include <type_traits>

#include "pictures_nnfw.cpp"  // NOLINT(bugprone-suspicious-include)

static_assert(!std::is_copy_constructible_v<nnfw_session> &&
              !std::is_copy_assignable_v<nnfw_session>);

constexpr nnfw_train_info kInfo;
static_assert(kInfo.learning_rate == 0.001F && kInfo.batch_size == 1 &&
              kInfo.loss_info.loss == NNFW_TRAIN_LOSS_CATEGORICAL_CROSSENTROPY &&
              kInfo.loss_info.reduction_type == NNFW_TRAIN_LOSS_REDUCTION_SUM_OVER_BATCH_SIZE &&
              kInfo.opt == NNFW_TRAIN_OPTIMIZER_ADAM && kInfo.num_trainble_ops == 0 &&
              kInfo.adam_opt.beta == 0.9F && kInfo.adam_opt.beta2 == 0.999F &&
              kInfo.adam_opt.epsilon == 1e-7F);
