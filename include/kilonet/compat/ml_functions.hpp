// Defines the Cy_ML functions. One file of a program includes this, and defines ml_table().
#pragma once

#include "kilonet/compat/ml_engine.hpp"

namespace kilonet::compat {

MlTable ml_table() noexcept;

}  // namespace kilonet::compat

// NOLINTBEGIN(readability-identifier-naming, readability-function-size): Infineon's functions.
extern "C" {

int Cy_ML_Model_Parse(char* parameters, cy_stc_ml_model_info_t* info) {
  if (info == nullptr) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
  kilonet::detail::MlParsed parsed;
  const int error = parsed.parse(parameters, kilonet::compat::ml_table());
  if (error == CY_ML_SUCCESS) *info = parsed.info();
  return error;
}

int Cy_ML_Model_Init(void** model, char* parameters, char* weights, char* persistent_mem,
                     char* scratch_mem, cy_stc_ml_model_info_t* info) {
  if (model == nullptr) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
  *model = nullptr;
  if (weights == nullptr || persistent_mem == nullptr || scratch_mem == nullptr || info == nullptr)
    return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
  kilonet::detail::MlParsed parsed;
  if (const int error = parsed.parse(parameters, kilonet::compat::ml_table())) return error;
  if (const int error = parsed.check(*info)) return error;
  if (const int error = parsed.check_weights(weights)) return error;
  *model =
      kilonet::detail::MlInstance::create(parsed.entry(), weights, persistent_mem, scratch_mem);
  return CY_ML_SUCCESS;
}

int Cy_ML_Model_Inference(void* model, void* input, void* output, int* in_out_q) {
  auto* const instance = kilonet::detail::MlInstance::from(model);
  if (instance == nullptr) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
  return instance->infer(input, output, in_out_q);
}

int Cy_ML_Rnn_State_Control(void* model, int rnn_status, int window_size) {
  auto* const instance = kilonet::detail::MlInstance::from(model);
  if (instance == nullptr) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
  return instance->control_state(rnn_status, window_size);
}

int Cy_ML_Profile_Init(void* model, cy_en_ml_profile_config_t config, cy_ml_cb_fun callback,
                       void* argument) {
  auto* const instance = kilonet::detail::MlInstance::from(model);
  const bool done = instance != nullptr && instance->profile().start(config, callback, argument);
  return done ? CY_ML_SUCCESS : KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
}

int Cy_ML_Profile_Control(void* model, cy_en_ml_profile_config_t config) {
  auto* const instance = kilonet::detail::MlInstance::from(model);
  const bool done = instance != nullptr && instance->profile().set_mode(config);
  return done ? CY_ML_SUCCESS : KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
}

int Cy_ML_Profile_Print(void* model) {
  auto* const instance = kilonet::detail::MlInstance::from(model);
  if (instance == nullptr) return KILONET_DETAIL_ML_ERROR(INVALID_ARGUMENT);
  instance->profile().print();
  return CY_ML_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-function-size)
