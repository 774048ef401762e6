/* Runs the regression data as Infineon's middleware and profiler example do: with the files of
   version 2 if COMPONENT_ML_IFX is defined, and else of version 1. It prints the input's Q, the
   output's, the count of frames, and how many have the expected class. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cy_ml_inference.h"

typedef CY_ML_DATA_TYPE_T Value;
enum { kIsFloat = sizeof(Value) == sizeof(float) };

#ifdef COMPONENT_ML_IFX
#if defined(COMPONENT_ML_FLOAT32)
#include "NN_ifx_model_float.h"
#include "NN_ifx_x_data_float.h"
#include "NN_ifx_y_data_float.h"
#elif defined(COMPONENT_ML_INT16x16)
#include "NN_ifx_model_int16x16.h"
#include "NN_ifx_x_data_int16x16.h"
#include "NN_ifx_y_data_int16x16.h"
#elif defined(COMPONENT_ML_INT16x8)
#include "NN_ifx_model_int16x8.h"
#include "NN_ifx_x_data_int16x8.h"
#include "NN_ifx_y_data_int16x8.h"
#else
#include "NN_ifx_model_int8x8.h"
#include "NN_ifx_x_data_int8x8.h"
#include "NN_ifx_y_data_int8x8.h"
#endif
#define WEIGHTS NN_model_bin
#define X_DATA NN_x_data_bin
#define Y_DATA NN_y_data_bin
typedef Value Expected;
enum { kCountAt = 1, kHeaderWords = 4 };

#else
#include "NN_model_all.h"
#include "NN_x_data_fixed.h"
#include "NN_x_data_flt.h"
#include "NN_y_data_fixed.h"
#include "NN_y_data_flt.h"
#if defined(COMPONENT_ML_FLOAT32)
#define WEIGHTS NN_model_flt_bin
#define X_DATA NN_x_data_flt_bin
#elif defined(COMPONENT_ML_INT16x16)
#define WEIGHTS NN_model_fixed16_bin
#define X_DATA NN_x_data_fixed16_bin
#elif defined(COMPONENT_ML_INT16x8)
#define WEIGHTS NN_model_fixed8_bin
#define X_DATA NN_x_data_fixed16_bin
#else
#define WEIGHTS NN_model_fixed8_bin
#define X_DATA NN_x_data_fixed8_bin
#endif
#define Y_DATA (kIsFloat ? NN_y_data_flt_bin : NN_y_data_fixed_bin)
typedef int32_t Expected;
enum { kCountAt = 0, kHeaderWords = kIsFloat ? 2 : 3 };
#endif

enum { kInputs = NN_MODEL_INPUT_DATA_SIZE, kOutputs = NN_MODEL_OUTPUT_DATA_SIZE };

static char persistent[CY_ML_MODEL_OBJECT_SIZE + NN_MODEL_SIZE_OF_STATE_OUT +
                       NN_MODEL_NUM_OF_LAYERS * CY_ML_LAYER_OBJECT_SIZE];
static char scratch[NN_MODEL_SCRATCH_MEM_SIZE];

static void check(int error) {
  if (error != CY_ML_SUCCESS) exit(CY_ML_ERR_CODE(error));
}

static bool have_one_class(const Value* output, const Expected* expected) {
  int found = 0, wanted = 0;
  for (int i = 1; i < kOutputs; ++i) {
    if (output[i] > output[found]) found = i;
    if (expected[i] > expected[wanted]) wanted = i;
  }
  return found == wanted;
}

int main(void) {
  cy_stc_ml_model_info_t info;
  void* model = NULL;
  check(Cy_ML_Model_Parse((char*)NN_model_prms_bin, &info));
  check(Cy_ML_Model_Init(&model, (char*)NN_model_prms_bin, (char*)WEIGHTS, persistent, scratch,
                         &info));
  check(Cy_ML_Rnn_State_Control(model, 1, info.recurrent_ts_size));

  int32_t header[4] = {0};
  memcpy(header, X_DATA, kHeaderWords * sizeof header[0]);
  const int frames = header[kCountAt], input_q = header[kCountAt + 2];
  if (header[kCountAt + 1] != kInputs) return EXIT_FAILURE;
  const Value* input = (const Value*)(X_DATA + kHeaderWords * sizeof header[0]);
  const Expected* expected = (const Expected*)Y_DATA;
  int q = 0, agreed = 0;
  for (int frame = 0; frame < frames; ++frame, input += kInputs, expected += kOutputs) {
    Value output[kOutputs];
    q = (uint8_t)input_q;
    check(Cy_ML_Model_Inference(model, (void*)input, output, &q));
    agreed += have_one_class(output, expected);
  }
  printf("%d %d %d %d\n", input_q, q, frames, agreed);
  return 0;
}
