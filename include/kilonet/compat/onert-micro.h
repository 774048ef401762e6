/* The C interface for training of Samsung's onert-micro, served by Kilonet. See docs/nnfw.md. */
#ifndef KILONET_COMPAT_ONERT_MICRO_H
#define KILONET_COMPAT_ONERT_MICRO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming, modernize-use-using): Samsung's names, in C. */

#define NNFW_MAX_RANK 6
#define NNFW_TRAINABLE_OPS_MAX_SIZE 256

typedef struct nnfw_session nnfw_session;

typedef enum {
  NNFW_STATUS_NO_ERROR = 0,
  NNFW_STATUS_ERROR = 1,
  NNFW_STATUS_UNEXPECTED_NULL = 2,
  NNFW_STATUS_INVALID_STATE = 3,
  NNFW_STATUS_OUT_OF_MEMORY = 4,
  NNFW_STATUS_INSUFFICIENT_OUTPUT_SIZE = 5,
  NNFW_STATUS_DEPRECATED_API = 6
} NNFW_STATUS;

typedef enum { NNFW_TYPE_TENSOR_FLOAT32 = 0, NNFW_TYPE_TENSOR_INT32 = 1 } NNFW_TYPE;

typedef enum {
  NNFW_LAYOUT_NONE = 0,
  NNFW_LAYOUT_CHANNELS_LAST = 1,
  NNFW_LAYOUT_CHANNELS_FIRST = 2
} NNFW_LAYOUT;

typedef enum {
  NNFW_TRAIN_LOSS_UNDEFINED = 0,
  NNFW_TRAIN_LOSS_MEAN_SQUARED_ERROR = 1,
  NNFW_TRAIN_LOSS_CATEGORICAL_CROSSENTROPY = 2
} NNFW_TRAIN_LOSS;

typedef enum {
  NNFW_TRAIN_LOSS_REDUCTION_UNDEFINED = 0,
  NNFW_TRAIN_LOSS_REDUCTION_SUM_OVER_BATCH_SIZE = 1,
  NNFW_TRAIN_LOSS_REDUCTION_SUM = 2
} NNFW_TRAIN_LOSS_REDUCTION;

typedef enum {
  NNFW_TRAIN_OPTIMIZER_UNDEFINED = 0,
  NNFW_TRAIN_OPTIMIZER_SGD = 1,
  NNFW_TRAIN_OPTIMIZER_ADAM = 2
} NNFW_TRAIN_OPTIMIZER;

typedef struct nnfw_tensorinfo {
  NNFW_TYPE dtype;
  int32_t rank;
  int32_t dims[NNFW_MAX_RANK];
} nnfw_tensorinfo;

typedef struct nnfw_loss_info {
  NNFW_TRAIN_LOSS loss;
  NNFW_TRAIN_LOSS_REDUCTION reduction_type;
} nnfw_loss_info;

typedef struct nnfw_adam_option {
  float beta;
  float beta2;
  float epsilon;
} nnfw_adam_option;

/* C has no default values, so there the application sets each field that is read. */
#ifdef __cplusplus
#define KILONET_DETAIL_NNFW_DEFAULT(...) = {__VA_ARGS__}
#else
#define KILONET_DETAIL_NNFW_DEFAULT(...)
#endif

typedef struct nnfw_train_info {
  float learning_rate KILONET_DETAIL_NNFW_DEFAULT(0.001F);
  uint32_t batch_size KILONET_DETAIL_NNFW_DEFAULT(1);
  /* It is not read, as in onert-micro. The loss is that of --loss, or of the file's metadata. */
  nnfw_loss_info loss_info KILONET_DETAIL_NNFW_DEFAULT(
      NNFW_TRAIN_LOSS_CATEGORICAL_CROSSENTROPY, NNFW_TRAIN_LOSS_REDUCTION_SUM_OVER_BATCH_SIZE);
  NNFW_TRAIN_OPTIMIZER opt KILONET_DETAIL_NNFW_DEFAULT(NNFW_TRAIN_OPTIMIZER_ADAM);
  /* The count of last operators that learn, with weights or without. 0 is all that can. */
  uint32_t num_trainble_ops KILONET_DETAIL_NNFW_DEFAULT(0);
  /* Only Adam reads it. */
  nnfw_adam_option adam_opt KILONET_DETAIL_NNFW_DEFAULT(0.9F, 0.999F, 1e-7F);
} nnfw_train_info;

#undef KILONET_DETAIL_NNFW_DEFAULT

NNFW_STATUS nnfw_create_session(nnfw_session** session);
NNFW_STATUS nnfw_close_session(nnfw_session* session);

/* The file is the compiled model, with any values in its trained tensors. It stays open. */
NNFW_STATUS nnfw_load_model_from_file(nnfw_session* session, const char* path);

/* Between loading and preparing. It replaces the settings of the file, but for the loss. */
NNFW_STATUS nnfw_train_set_traininfo(nnfw_session* session, const nnfw_train_info* info);
NNFW_STATUS nnfw_train_prepare(nnfw_session* session);

/* Of a whole batch. */
NNFW_STATUS nnfw_train_input_tensorinfo(nnfw_session* session, uint32_t index,
                                        nnfw_tensorinfo* info);
NNFW_STATUS nnfw_train_expected_tensorinfo(nnfw_session* session, uint32_t index,
                                           nnfw_tensorinfo* info);

/* A buffer stays in use. It holds a whole batch, unless `info` states fewer samples. */
NNFW_STATUS nnfw_train_set_input(nnfw_session* session, uint32_t index, const void* input,
                                 const nnfw_tensorinfo* info);
NNFW_STATUS nnfw_train_set_expected(nnfw_session* session, uint32_t index, const void* expected,
                                    const nnfw_tensorinfo* info);

/* For inference, with room for one sample or more. `length` is in bytes, or counts the floats
   of one sample. */
NNFW_STATUS nnfw_train_set_output(nnfw_session* session, uint32_t index, NNFW_TYPE type,
                                  void* buffer, size_t length);

/* Learns one batch, or else infers one sample. A labelled batch is inferred whole if the output has
   room for it. */
NNFW_STATUS nnfw_train(nnfw_session* session, bool update_weights);

/* Of the batch that was last learnt, before its update, or else of the buffers as they are set. */
NNFW_STATUS nnfw_train_get_loss(nnfw_session* session, uint32_t index, float* loss);

NNFW_STATUS nnfw_train_export_circle(nnfw_session* session, const char* path);
NNFW_STATUS nnfw_train_export_checkpoint(nnfw_session* session, const char* path);
NNFW_STATUS nnfw_train_import_checkpoint(nnfw_session* session, const char* path);

/* Kilonet's own: why the session's last call failed, or "" if it did not. */
const char* kilonet_nnfw_reason(const nnfw_session* session);

/* NOLINTEND(readability-identifier-naming, modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
