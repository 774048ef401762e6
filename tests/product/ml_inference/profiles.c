/* Prints the text of each profile and log setting, under a clock whose readings are known. */
#include "application.h"

static uint32_t clock_now, clock_step;

int Cy_ML_Profile_Get_Tsc(uint32_t* cycles) {
  *cycles = clock_now += clock_step;
  return 0;
}

static int receive(void* argument, char* text, cy_en_ml_profile_config_t config) {
  CLAIM(config == *(cy_en_ml_profile_config_t*)argument);
  say(text);
  return 0;
}

/* An input of zeros. The count wraps within the frame. */
static void run_frame(const Running* it, uint32_t step) {
  Value values[kMostValues] = {0};
  int q = 0;
  clock_step = step;
  clock_now = UINT32_MAX - step;
  CLAIM(Cy_ML_Model_Inference(it->handle, values, values, &q) == CY_ML_SUCCESS);
}

void check_profiles(void) {
  const Running it = start(kPerceptron);
  const cy_en_ml_profile_config_t all[] = {CY_ML_PROFILE_DISABLE,
                                           CY_ML_PROFILE_ENABLE_LAYER,
                                           CY_ML_PROFILE_ENABLE_LAYER_PER_FRAME,
                                           CY_ML_PROFILE_ENABLE_MODEL,
                                           CY_ML_PROFILE_ENABLE_MODEL_PER_FRAME,
                                           CY_ML_LOG_ENABLE_MODEL_LOG,
                                           CY_ML_LOG_ENABLE_LAYER_LOG};
  cy_en_ml_profile_config_t config;
  for (size_t i = 0; i < sizeof all / sizeof all[0]; ++i) {
    say("setting\n");
    config = all[i];
    CLAIM(Cy_ML_Profile_Init(it.handle, config, receive, &config) == CY_ML_SUCCESS);
    run_frame(&it, 10);
    run_frame(&it, 40);
    CLAIM(CY_ML_ERR_CODE(Cy_ML_Profile_Control(it.handle, (cy_en_ml_profile_config_t)1)) ==
          CY_ML_ERR_INVALID_ARGUMENT);
    CLAIM(Cy_ML_Profile_Control(it.handle, config = CY_ML_PROFILE_DISABLE) == CY_ML_SUCCESS);
    run_frame(&it, 1000);
    CLAIM(Cy_ML_Profile_Print(it.handle) == CY_ML_SUCCESS);
  }

  /* Without Init the text goes to printf, which only the host has. */
  say("setting\n");
  const Running bare = start(kPerceptron);
  const int error = Cy_ML_Profile_Control(bare.handle, CY_ML_PROFILE_ENABLE_MODEL);
#ifdef __arm__
  CLAIM(CY_ML_ERR_CODE(error) == CY_ML_ERR_INVALID_ARGUMENT);
#else
  CLAIM(error == CY_ML_SUCCESS);
#endif
  run_frame(&bare, 7);
  CLAIM(Cy_ML_Profile_Print(bare.handle) == CY_ML_SUCCESS);
  say("setting\n");
}
