/* An application written for Infineon's engine. It prints each claim that fails. */
#include "application.h"

#include <limits.h>
#include <string.h>

#include "CONV1D_model_all.h"
#include "CONV2D_model_all.h"
#include "GRU_model_all.h"
#include "NN_model_all.h"

#if defined(COMPONENT_ML_FLOAT32)
#define WEIGHTS(key, suffix) key##_model_flt_bin##suffix
#define INPUT_TYPE CY_ML_DATA_FLOAT
#define WEIGHT_TYPE CY_ML_DATA_FLOAT
#elif defined(COMPONENT_ML_INT16x16)
#define WEIGHTS(key, suffix) key##_model_fixed16_bin##suffix
#define INPUT_TYPE CY_ML_DATA_INT16
#define WEIGHT_TYPE CY_ML_DATA_INT16
#else
#define WEIGHTS(key, suffix) key##_model_fixed8_bin##suffix
#define INPUT_TYPE (sizeof(Value) == 2 ? CY_ML_DATA_INT16 : CY_ML_DATA_INT8)
#define WEIGHT_TYPE CY_ML_DATA_INT8
#endif

#define BLOBS(key) \
  { (char*)key##_model_prms_bin, (char*)WEIGHTS(key, ), WEIGHTS(key, _len) }

Blobs blobs_of(int model) {
  const Blobs all[] = {BLOBS(NN), BLOBS(CONV1D), BLOBS(CONV2D), BLOBS(GRU)};
  return all[model];
}

char* weights_of_another_format(void) {
  return kIsFloat ? (char*)NN_model_fixed8_bin : (char*)NN_model_flt_bin;
}

enum { kGuard = 0xA5, kGuardBytes = 16, kMostBlocks = 64 };
static _Alignas(8) unsigned char heap[96 * 1024];
static int block_begin[kMostBlocks], block_end[kMostBlocks], blocks;

char* allocate(int bytes, int skew) {
  const int begin = ((blocks == 0 ? 0 : block_end[blocks - 1]) / 8 + 1) * 8 + kGuardBytes + skew;
  CLAIM(blocks < kMostBlocks && begin + bytes + kGuardBytes <= (int)sizeof heap);
  block_begin[blocks] = begin;
  block_end[blocks++] = begin + bytes;
  return (char*)heap + begin;
}

static bool guards_survive(void) {
  for (int block = 0; block <= blocks; ++block) {
    const int begin = block == 0 ? 0 : block_end[block - 1];
    const int end = block == blocks ? begin + kGuardBytes : block_begin[block];
    for (int i = begin; i < end; ++i) {
      if (heap[i] != kGuard) return false;
    }
  }
  return true;
}

Running start(int model) {
  static int starts;
  const int skew = starts++ % 2; /* 1 loses the most to alignment. */
  const Blobs blobs = blobs_of(model);
  Running it;
  CLAIM(Cy_ML_Model_Parse(blobs.parameters, &it.info) == CY_ML_SUCCESS);
  it.persistent = allocate(it.info.persistent_mem, skew);
  it.scratch = allocate(it.info.scratch_mem, skew);
  CLAIM(Cy_ML_Model_Init(&it.handle, blobs.parameters, blobs.weights, it.persistent, it.scratch,
                         &it.info) == CY_ML_SUCCESS);
  return it;
}

void fill_frame(Value* values) {
  static uint32_t seed;
  for (int i = 0; i < kMostValues; ++i) {
    seed = seed * 1664525 + 1013904223;
    const int16_t raw = (int16_t)(seed >> 16);
    values[i] = (Value)(kIsFloat ? raw / 16384.0 : sizeof(Value) == 1 ? raw >> 8 : raw);
  }
}

typedef struct {
  int model;
  int object;
} Twin;

/* Whether Inference on `given` with `q` has the bytes of the C++ interface on `compiled`. */
static bool agrees_on(const Running* it, Twin twin, Value* given, int q, const Value* compiled) {
  Value got[kMostValues + 1], wanted[kMostValues + 1];
  memset(got, kGuard, sizeof got);
  memset(wanted, kGuard, sizeof wanted);
  reference_run(twin.model, twin.object, compiled, wanted);
  CLAIM(Cy_ML_Model_Inference(it->handle, given, got, kIsFloat ? NULL : &q) == CY_ML_SUCCESS);
  CLAIM(kIsFloat || q == reference_output_q(twin.model));
  return memcmp(got, wanted, sizeof got) == 0;
}

static bool agrees(const Running* it, int model, int object) {
  Value input[kMostValues];
  fill_frame(input);
  return agrees_on(it, (Twin){model, object}, input, reference_input_q(model), input);
}

#define CHECK_INFO(key, model, inputs, outputs, window)                                         \
  CLAIM(Cy_ML_Model_Parse(blobs_of(model).parameters, &info) == CY_ML_SUCCESS);                 \
  CLAIM(info.input_size == (inputs) && key##_MODEL_INPUT_DATA_SIZE == (inputs));                \
  CLAIM(info.output_size == (outputs) && key##_MODEL_OUTPUT_DATA_SIZE == (outputs));            \
  CLAIM(info.recurrent_ts_size == (window) && info.num_of_layers == key##_MODEL_NUM_OF_LAYERS); \
  CLAIM(info.scratch_mem == key##_MODEL_SCRATCH_MEM_SIZE);                                      \
  CLAIM(info.persistent_mem == CY_ML_MODEL_OBJECT_SIZE + key##_MODEL_SIZE_OF_STATE_OUT +        \
                                   key##_MODEL_NUM_OF_LAYERS * CY_ML_LAYER_OBJECT_SIZE +        \
                                   key##_MODEL_NUM_OF_RESIDUAL_CONN * CY_ML_RES_CONN_OBJECT_SIZE)

static void check_info(void) {
  cy_stc_ml_model_info_t info;
  CHECK_INFO(NN, kPerceptron, 16, 4, 0);
  CHECK_INFO(CONV1D, kConv1d, 384, 5, 0);
  CHECK_INFO(CONV2D, kConv2d, 512, 512, 0);
  CHECK_INFO(GRU, kGru, 3, 3, 4);
  CLAIM(info.libml_input_type == INPUT_TYPE && info.libml_weight_type == WEIGHT_TYPE);
  CLAIM(info.libml_version == 200);
}

/* Nothing is left in scratch from one call to the next. */
static void check_interleaved(void) {
  Running all[kModelCount][2];
  for (int i = 0; i < 2 * kModelCount; ++i) all[i / 2][i % 2] = start(i / 2);
  for (int turn = 0; turn < 6 * 2 * kModelCount; ++turn) {
    const int model = turn / 2 % kModelCount, object = turn % 2;
    const Running* const it = &all[model][object];
    if (model != kGru && turn >= 2 * 2 * kModelCount) continue;
    CLAIM(agrees(it, model, object));
    memset(it->scratch, turn, (size_t)it->info.scratch_mem);
  }
}

/* floor(value * 2^shift + 1/2), saturated. */
static Value shifted(Value value, long long shift) {
  const long long most = sizeof(Value) == 1 ? INT8_MAX : INT16_MAX;
  const long long bits = shift < -20 ? -20 : shift > 20 ? 20 : shift;
  const long long exact = ((long long)value * (1LL << (20 + bits)) + (1 << 19)) >> 20;
  return (Value)(exact > most ? most : exact < -most - 1 ? -most - 1 : exact);
}

static void check_other_qs(void) {
  const Running it = start(kConv2d);
  const int own = reference_input_q(kConv2d);
  const int qs[] = {own + 1, own + 3, own - 1, -1, own + 15, own + 16, 127, 256, INT_MAX, INT_MIN};
  for (size_t k = 0; k < sizeof qs / sizeof qs[0]; ++k) {
    Value given[kMostValues], compiled[kMostValues];
    fill_frame(given);
    for (int i = 0; i < kMostValues; ++i) compiled[i] = shifted(given[i], (long long)own - qs[k]);
    CLAIM(agrees_on(&it, (Twin){kConv2d, 0}, given, qs[k], compiled));
  }
}

/* A frame for each letter. Before an 'R' the state must have been reset, and before no other. */
static bool follows(const Running* it, const char* frames) {
  bool all = true;
  for (; *frames != '\0'; ++frames) {
    if (*frames == 'R') reference_reset(kGru, 0);
    all &= agrees(it, kGru, 0);
  }
  return all;
}

static void check_resets(void) {
  const Running it = start(kGru);
  CLAIM(follows(&it, "R....."));
  CLAIM(Cy_ML_Rnn_State_Control(it.handle, 1, it.info.recurrent_ts_size) == CY_ML_SUCCESS);
  CLAIM(follows(&it, "R...R...R..."));
  CLAIM(Cy_ML_Rnn_State_Control(it.handle, 0, 4) == CY_ML_SUCCESS);
  CLAIM(follows(&it, "....."));

  Cy_ML_Rnn_State_Control(it.handle, 1, 1);
  CLAIM(follows(&it, "RRR"));
  Cy_ML_Rnn_State_Control(it.handle, 1, 2);
  CLAIM(follows(&it, "R"));
  Cy_ML_Rnn_State_Control(it.handle, 0, 2);
  CLAIM(follows(&it, "...."));
  Cy_ML_Rnn_State_Control(it.handle, 1, 0);
  CLAIM(follows(&it, "R....."));

  CLAIM(CY_ML_ERR_CODE(Cy_ML_Rnn_State_Control(it.handle, 2, 1)) == CY_ML_ERR_INVALID_ARGUMENT);
  CLAIM(follows(&it, ".."));
  CLAIM(Cy_ML_Rnn_State_Control(start(kPerceptron).handle, 1, 1) == CY_ML_SUCCESS);
}

static void check_given_weights(void) {
  const Blobs blobs = blobs_of(kPerceptron);
  Running it = start(kPerceptron);
  char* const copy =
      memcpy(allocate((int)blobs.weight_bytes, 0), blobs.weights, blobs.weight_bytes);
  CLAIM(Cy_ML_Model_Init(&it.handle, blobs.parameters, copy, it.persistent, it.scratch, &it.info) ==
        CY_ML_SUCCESS);
  memset(blobs.weights, 0, blobs.weight_bytes);
  CLAIM(agrees(&it, kPerceptron, 0));
  memcpy(blobs.weights, copy, blobs.weight_bytes);
}

int application_main(void) {
  memset(heap, kGuard, sizeof heap);
  check_info();
  check_interleaved();
  if (!kIsFloat) check_other_qs();
  check_resets();
  check_given_weights();
  check_errors();
  check_profiles();
  CLAIM(guards_survive());
  say("done\n");
  return 0;
}
