/* The C interface of Infineon's ml-inference 2.0, served by Kilonet. See docs/ml-inference.md. */
#ifndef KILONET_COMPAT_CY_ML_INFERENCE_H
#define KILONET_COMPAT_CY_ML_INFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming, modernize-use-using): Infineon's names, in C. */

#define CY_ML_INFERENCE_VERSION_MAJOR 2
#define CY_ML_INFERENCE_VERSION_MINOR 0
#define CY_ML_INFERENCE_VERSION_PATCH 0
#define CY_ML_INFERENCE_VERSION 200

#if defined(COMPONENT_ML_FLOAT32) + defined(COMPONENT_ML_INT16x16) +   \
        defined(COMPONENT_ML_INT16x8) + defined(COMPONENT_ML_INT8x8) > \
    1
#error "A program has one format: define only one of the COMPONENT_ML_* formats"
#elif defined(COMPONENT_ML_FLOAT32)
typedef float CY_ML_DATA_TYPE_T;
#elif defined(COMPONENT_ML_INT16x16) || defined(COMPONENT_ML_INT16x8)
typedef int16_t CY_ML_DATA_TYPE_T;
#elif defined(COMPONENT_ML_INT8x8)
typedef int8_t CY_ML_DATA_TYPE_T;
#endif

/* persistent_mem = MODEL + state bytes + layers * LAYER + residual connections * RES_CONN */
#define CY_ML_MODEL_OBJECT_SIZE 360
#ifdef COMPONENT_ML_FLOAT32
#define CY_ML_LAYER_OBJECT_SIZE 80
#else
#define CY_ML_LAYER_OBJECT_SIZE 88
#endif
#define CY_ML_RES_CONN_OBJECT_SIZE 8

/* Each function returns CY_ML_SUCCESS, or a word of source line, layer and code. */
#define CY_ML_SUCCESS 0

#define CY_ML_LINE_SHIFT 16
#define CY_ML_LINE_MASK 0xFFFF0000
#define CY_ML_LAYER_ID_SHIFT 8
#define CY_ML_LAYER_ID_MASK 0xFF00
#define CY_ML_LAYER_ID_INVALID 255
#define CY_ML_ERR_CODE_MASK 0xFF

#define CY_ML_ERROR(layer, code)                                                                \
  ((__LINE__ << CY_ML_LINE_SHIFT) | (((layer) << CY_ML_LAYER_ID_SHIFT) & CY_ML_LAYER_ID_MASK) | \
   ((code)&CY_ML_ERR_CODE_MASK))
#define CY_ML_ERR_CODE(word) ((word)&CY_ML_ERR_CODE_MASK)
#define CY_ML_ERR_LAYER_INDEX(word) (((word)&CY_ML_LAYER_ID_MASK) >> CY_ML_LAYER_ID_SHIFT)
#define CY_ML_ERR_LINE_NUMBER(word) (((word) >> CY_ML_LINE_SHIFT) & 0xFFFF)

#define CY_ML_ERR_CORE_TOOL_VERSION 0x01
#define CY_ML_ERR_EXCEED_MAX_SCRATCH_MEM 0x02
#define CY_ML_ERR_LAYER_NOT_SUPPORTED 0x03
#define CY_ML_ERR_ACT_NOT_SUPPORTED 0x04
#define CY_ML_ERR_INPUT_DIMENTION 0x05
#define CY_ML_ERR_CONNECTION 0x06
#define CY_ML_ERR_OTHER_INPUT_MISSING 0x07
#define CY_ML_ERR_INVALID_ARGUMENT 0x08
#define CY_ML_ERR_MISMATCH_DATA_TYPE 0x09
#define CY_ML_ERR_MISMATCH_PARM_CHECKSUM 0x0A
#define CY_ML_ERR_INVALID_SCRATCH_MEM_OPT 0x0B

#define CY_ML_PROFILE_FRAME 0x01
#define CY_ML_PROFILE_LAYER 0x02
#define CY_ML_PROFILE_MODEL 0x04
#define CY_ML_LOG_MODEL_OUTPUT 0x10
#define CY_ML_LOG_LAYER_OUTPUT 0x20

typedef enum {
  CY_ML_PROFILE_DISABLE = 0,
  CY_ML_PROFILE_ENABLE_LAYER = CY_ML_PROFILE_LAYER,
  CY_ML_PROFILE_ENABLE_LAYER_PER_FRAME = CY_ML_PROFILE_LAYER | CY_ML_PROFILE_FRAME,
  CY_ML_PROFILE_ENABLE_MODEL = CY_ML_PROFILE_MODEL,
  CY_ML_PROFILE_ENABLE_MODEL_PER_FRAME = CY_ML_PROFILE_MODEL | CY_ML_PROFILE_FRAME,
  CY_ML_LOG_ENABLE_MODEL_LOG = CY_ML_LOG_MODEL_OUTPUT,
  CY_ML_LOG_ENABLE_LAYER_LOG = CY_ML_LOG_LAYER_OUTPUT
} cy_en_ml_profile_config_t;

typedef enum {
  CY_ML_DATA_UNKNOWN = 0,
  CY_ML_DATA_INT8 = 1,
  CY_ML_DATA_INT16 = 2,
  CY_ML_DATA_FLOAT = 3
} cy_en_ml_data_type_t;

/* Memory is in bytes; the input and the output are in elements. */
typedef struct {
  int output_size;
  int scratch_mem;
  int persistent_mem;
  int input_size;
  int num_of_layers;
  int num_of_res_conns;
  int recurrent_ts_size; /* The time steps of a window, or 0 if no state carries. */
  int libml_version;
  uint32_t ml_coretool_version;
  cy_en_ml_data_type_t libml_input_type;
  cy_en_ml_data_type_t libml_weight_type;
} cy_stc_ml_model_info_t;

/* `text` lasts for the call. The result is ignored. */
typedef int (*cy_ml_cb_fun)(void* argument, char* text, cy_en_ml_profile_config_t config);

int Cy_ML_Model_Parse(char* parameters, cy_stc_ml_model_info_t* info);

/* `info` is what Parse gave. The weights and both memories stay in use; none is copied. */
/* NOLINTNEXTLINE(readability-function-size) */
int Cy_ML_Model_Init(void** model, char* parameters, char* weights, char* persistent_mem,
                     char* scratch_mem, cy_stc_ml_model_info_t* info);

/* `in_out_q` brings the input's count of fraction bits and takes the output's. Float ignores it.
   128 to 255 stand for -128 to -1. */
int Cy_ML_Model_Inference(void* model, void* input, void* output, int* in_out_q);

/* Status 1 resets the state now, and after each `window_size` frames. Status 0 ends the resets. */
int Cy_ML_Rnn_State_Control(void* model, int rnn_status, int window_size);

/* Without a callback, text goes to printf. */
int Cy_ML_Profile_Init(void* model, cy_en_ml_profile_config_t config, cy_ml_cb_fun callback,
                       void* argument);
int Cy_ML_Profile_Control(void* model, cy_en_ml_profile_config_t config);
int Cy_ML_Profile_Print(void* model);

/* An application that profiles defines this: the count of cycles, modulo 2^32. */
int Cy_ML_Profile_Get_Tsc(uint32_t* cycles);

/* NOLINTEND(readability-identifier-naming, modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
