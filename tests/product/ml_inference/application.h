/* What the parts of the test application share. */
#pragma once

#include "cy_ml_inference.h"

typedef CY_ML_DATA_TYPE_T Value;

enum { kPerceptron, kConv1d, kConv2d, kGru, kModelCount };
enum { kMostValues = 512, kIsFloat = sizeof(Value) == sizeof(float) };

typedef struct {
  char* parameters;
  char* weights;
  unsigned weight_bytes;
} Blobs;

/* A model after Parse, allocation and Init. */
typedef struct {
  void* handle;
  cy_stc_ml_model_info_t info;
  char* persistent;
  char* scratch;
} Running;

#define TEXT_OF(line) #line
#define PLACE_OF(line) __FILE__ ":" TEXT_OF(line)
#define CLAIM(condition) ((condition) ? (void)0 : say(PLACE_OF(__LINE__) ": " #condition "\n"))

#ifdef __cplusplus
extern "C" {
#endif

int application_main(void);
void say(const char* text);

/* The C++ interface, with two objects of each model. */
void reference_reset(int model, int object);
void reference_run(int model, int object, const Value* input, Value* output);
int reference_input_q(int model);
int reference_output_q(int model);

#ifdef __cplusplus
}
#endif

Blobs blobs_of(int model);
char* weights_of_another_format(void);
/* Memory between guard bytes, at an address that is `skew` above a multiple of 8. */
char* allocate(int bytes, int skew);
Running start(int model);
void fill_frame(Value* values);

void check_errors(void);
void check_profiles(void);
