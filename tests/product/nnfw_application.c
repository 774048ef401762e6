/* An application of onert-micro's, in C. It learns which third of a picture is bright. */
#include <stdio.h>
#include <stdlib.h>

#include "onert-micro.h"

#define BATCH 6
#define PIXELS 30
#define CLASSES 3

static nnfw_session* session;

static void check(NNFW_STATUS status) {
  if (status == NNFW_STATUS_NO_ERROR) return;
  fprintf(stderr, "%d: %s\n", (int)status, kilonet_nnfw_reason(session));
  exit(1);
}

static float inputs[BATCH][PIXELS];
static float expected[BATCH][CLASSES];
static float outputs[BATCH][CLASSES];

static void start(const char* model) {
  const nnfw_train_info info = {.learning_rate = 0.02F,
                                .batch_size = BATCH,
                                .loss_info = {NNFW_TRAIN_LOSS_CATEGORICAL_CROSSENTROPY,
                                              NNFW_TRAIN_LOSS_REDUCTION_SUM_OVER_BATCH_SIZE},
                                .opt = NNFW_TRAIN_OPTIMIZER_ADAM,
                                .adam_opt = {0.9F, 0.999F, 1e-7F}};
  check(nnfw_create_session(&session));
  check(nnfw_load_model_from_file(session, model));
  check(nnfw_train_set_traininfo(session, &info));
  check(nnfw_train_prepare(session));
  check(nnfw_train_set_input(session, 0, inputs, NULL));
  check(nnfw_train_set_expected(session, 0, expected, NULL));
  check(nnfw_train_set_output(session, 0, NNFW_TYPE_TENSOR_FLOAT32, outputs, sizeof outputs));
}

static void print_loss(void) {
  float loss = 0;
  check(nnfw_train(session, false));
  check(nnfw_train_get_loss(session, 0, &loss));
  printf("%.9g\n", (double)loss);
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  for (int i = 0; i < BATCH; ++i) {
    for (int j = 0; j < PIXELS; ++j)
      inputs[i][j] = (j / 10 == i % CLASSES ? 1.0F : 0.0F) + 0.02F * (float)((i + j) % 7);
    expected[i][i % CLASSES] = 1;
  }
  start(arguments[1]);
  print_loss();
  for (int step = 0; step < 100; ++step) check(nnfw_train(session, true));
  print_loss();
  check(nnfw_train_export_checkpoint(session, "learnt.checkpoint"));
  check(nnfw_train_export_circle(session, "learnt.circle"));
  check(nnfw_close_session(session));

  start("learnt.circle");
  print_loss();
  check(nnfw_close_session(session));

  start(arguments[1]);
  check(nnfw_train_import_checkpoint(session, "learnt.checkpoint"));
  print_loss();
  check(nnfw_close_session(session));
  return 0;
}
