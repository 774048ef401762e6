/* Each mistake of a caller, and the error that the manual gives for it. */
#include <string.h>

#include "application.h"

#define FAILS(call, name) CLAIM(is_error(call, CY_ML_ERR_##name))

static bool is_error(int word, int code) {
  return CY_ML_ERR_CODE(word) == code && CY_ML_ERR_LAYER_INDEX(word) == CY_ML_LAYER_ID_INVALID &&
         CY_ML_ERR_LINE_NUMBER(word) > 0;
}

static void check_bad_handle(void* handle) {
  Value values[kMostValues] = {0};
  int q = 0;
  FAILS(Cy_ML_Model_Inference(handle, values, values, &q), INVALID_ARGUMENT);
  FAILS(Cy_ML_Rnn_State_Control(handle, 1, 1), INVALID_ARGUMENT);
  FAILS(Cy_ML_Profile_Init(handle, CY_ML_PROFILE_DISABLE, NULL, NULL), INVALID_ARGUMENT);
  FAILS(Cy_ML_Profile_Control(handle, CY_ML_PROFILE_DISABLE), INVALID_ARGUMENT);
  FAILS(Cy_ML_Profile_Print(handle), INVALID_ARGUMENT);
}

static void check_null_pointers(Running it, Blobs blobs) {
  Value values[kMostValues] = {0};
  int q = 0;
  FAILS(Cy_ML_Model_Inference(it.handle, NULL, values, &q), INVALID_ARGUMENT);
  FAILS(Cy_ML_Model_Inference(it.handle, values, NULL, &q), INVALID_ARGUMENT);
  if (!kIsFloat) FAILS(Cy_ML_Model_Inference(it.handle, values, values, NULL), INVALID_ARGUMENT);
  FAILS(Cy_ML_Model_Parse(NULL, &it.info), INVALID_ARGUMENT);
  FAILS(Cy_ML_Model_Parse(blobs.parameters, NULL), INVALID_ARGUMENT);
  for (int null = 0; null < 6; ++null) {
    FAILS(Cy_ML_Model_Init(null == 0 ? NULL : &it.handle, null == 1 ? NULL : blobs.parameters,
                           null == 2 ? NULL : blobs.weights, null == 3 ? NULL : it.persistent,
                           null == 4 ? NULL : it.scratch, null == 5 ? NULL : &it.info),
          INVALID_ARGUMENT);
  }
  CLAIM(it.handle == NULL);
  check_bad_handle(NULL);
}

static int init(Running it, char* parameters, char* weights) {
  return Cy_ML_Model_Init(&it.handle, parameters, weights, it.persistent, it.scratch, &it.info);
}

static void check_order(Running it, Blobs blobs) {
  Running unparsed = it;
  memset(&unparsed.info, 0, sizeof unparsed.info);
  FAILS(init(unparsed, blobs.parameters, blobs.weights), INVALID_ARGUMENT);
  FAILS(init(it, blobs_of(kGru).parameters, blobs_of(kGru).weights), INVALID_ARGUMENT);
  --it.info.scratch_mem;
  FAILS(init(it, blobs.parameters, blobs.weights), EXCEED_MAX_SCRATCH_MEM);
  --it.info.persistent_mem;
  FAILS(init(it, blobs.parameters, blobs.weights), INVALID_ARGUMENT);

  check_bad_handle(allocate(it.info.persistent_mem, 0));
  check_bad_handle(memset(allocate(it.info.persistent_mem, 0), 0, CY_ML_MODEL_OBJECT_SIZE));
  check_bad_handle(allocate(it.info.persistent_mem, 1));
}

static void check_blobs(Running it, Blobs blobs) {
  extern const unsigned char kAbsentParameters[];
  extern const unsigned kParameterBytes;
  FAILS(Cy_ML_Model_Parse((char*)kAbsentParameters, &it.info), LAYER_NOT_SUPPORTED);
  FAILS(Cy_ML_Model_Parse(blobs.weights, &it.info), CORE_TOOL_VERSION);
  char* const parameters =
      memcpy(allocate((int)kParameterBytes, 1), blobs.parameters, kParameterBytes);
  for (unsigned i = 4; i < kParameterBytes; ++i) {
    parameters[i] ^= 4;
    FAILS(Cy_ML_Model_Parse(parameters, &it.info), MISMATCH_PARM_CHECKSUM);
    parameters[i] ^= 4;
  }
  CLAIM(init(it, parameters, blobs.weights) == CY_ML_SUCCESS);

  /* The GRU's are shorter, so a sanitizer would see a read of the perceptron's size. */
  FAILS(init(it, parameters, blobs_of(kGru).weights), MISMATCH_PARM_CHECKSUM);
  FAILS(init(it, parameters, weights_of_another_format()), MISMATCH_DATA_TYPE);
  const unsigned places[] = {0, 7, 8, blobs.weight_bytes / 2, blobs.weight_bytes - 1};
  for (size_t i = 0; i < sizeof places / sizeof places[0]; ++i) {
    blobs.weights[places[i]] ^= 1;
    FAILS(init(it, parameters, blobs.weights), MISMATCH_PARM_CHECKSUM);
    blobs.weights[places[i]] ^= 1;
  }
  char* const skewed =
      memcpy(allocate((int)blobs.weight_bytes, 1), blobs.weights, blobs.weight_bytes);
  FAILS(init(it, parameters, skewed), INVALID_ARGUMENT);
}

void check_errors(void) {
  const Running it = start(kPerceptron);
  check_null_pointers(it, blobs_of(kPerceptron));
  check_order(it, blobs_of(kPerceptron));
  check_blobs(it, blobs_of(kPerceptron));
}
