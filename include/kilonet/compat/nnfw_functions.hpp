// Defines the nnfw functions. One file of a program includes this, after it has defined
// nnfw_session as an NnfwSession that needs no arguments.
#pragma once

#include <new>

#include "kilonet/compat/nnfw_session.hpp"

#ifndef KILONET_NNFW_SESSIONS
#define KILONET_NNFW_SESSIONS 1
#endif

namespace kilonet::detail {

/// All zero while it is free, so that it lies in .bss.
struct NnfwSlot {
  alignas(nnfw_session) Byte room[sizeof(nnfw_session)];
  nnfw_session* session;
  NnfwFault reason;
};

static NnfwSlot nnfw_slots[KILONET_NNFW_SESSIONS];

/// Null if the session is not open. With null, it finds a free slot.
static NnfwSlot* slot_of(const nnfw_session* session) noexcept {
  for (NnfwSlot& slot : nnfw_slots) {
    if (slot.session == session) return &slot;
  }
  return nullptr;
}

/// The stages in which a call is allowed.
struct NnfwOrder {
  NnfwStage first;
  NnfwStage last;
};

inline constexpr NnfwOrder kBeforeLoad = {NnfwStage::kCreated, NnfwStage::kCreated};
inline constexpr NnfwOrder kBeforePrepare = {NnfwStage::kLoaded, NnfwStage::kLoaded};
inline constexpr NnfwOrder kAfterLoad = {NnfwStage::kLoaded, NnfwStage::kPrepared};
inline constexpr NnfwOrder kAfterPrepare = {NnfwStage::kPrepared, NnfwStage::kPrepared};

/// Makes the call if the session is open, `needed` is not null, and it is the time for it.
template <typename Call>
NNFW_STATUS guarded(nnfw_session* session, const void* needed, NnfwOrder order,
                    Call call) noexcept {
  constexpr NnfwFault kWrongOrder[] = {"load the model first",
                                       "a model is loaded, but not prepared",
                                       "the session is already prepared"};
  if (session == nullptr) return NNFW_STATUS_UNEXPECTED_NULL;
  NnfwSlot* const slot = slot_of(session);
  if (slot == nullptr) return NNFW_STATUS_INVALID_STATE;
  const NnfwStage stage = session->stage();
  const NnfwOutcome outcome =
      needed == nullptr ? NnfwOutcome("a pointer is null", NNFW_STATUS_UNEXPECTED_NULL)
      : stage < order.first || stage > order.last
          ? NnfwOutcome(kWrongOrder[static_cast<int>(stage)], NNFW_STATUS_INVALID_STATE)
          : call();
  slot->reason = outcome.reason;
  return outcome.status;
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

NNFW_STATUS nnfw_create_session(nnfw_session** session) {
  if (session == nullptr) return NNFW_STATUS_UNEXPECTED_NULL;
  *session = nullptr;
  NnfwSlot* const slot = slot_of(nullptr);
  if (slot == nullptr) return NNFW_STATUS_OUT_OF_MEMORY;
  *session = slot->session = new (slot->room) nnfw_session;
  slot->reason = nullptr;
  return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_close_session(nnfw_session* session) {
  return guarded(session, session, {NnfwStage::kCreated, NnfwStage::kPrepared}, [&] {
    slot_of(session)->session = nullptr;
    session->~nnfw_session();
    return NnfwOutcome();
  });
}

NNFW_STATUS nnfw_load_model_from_file(nnfw_session* session, const char* path) {
  return guarded(session, path, kBeforeLoad, [&] { return session->load(path); });
}

NNFW_STATUS nnfw_train_set_traininfo(nnfw_session* session, const nnfw_train_info* info) {
  return guarded(session, info, kBeforePrepare, [&] { return session->set_info(*info); });
}

NNFW_STATUS nnfw_train_prepare(nnfw_session* session) {
  return guarded(session, session, kBeforePrepare, [&] { return session->prepare(); });
}

NNFW_STATUS nnfw_train_input_tensorinfo(nnfw_session* session, uint32_t index,
                                        nnfw_tensorinfo* info) {
  return guarded(session, info, kAfterPrepare, [&] { return session->input_info(index, *info); });
}

NNFW_STATUS nnfw_train_expected_tensorinfo(nnfw_session* session, uint32_t index,
                                           nnfw_tensorinfo* info) {
  return guarded(session, info, kAfterPrepare,
                 [&] { return session->expected_info(index, *info); });
}

NNFW_STATUS nnfw_train_set_input(nnfw_session* session, uint32_t index, const void* input,
                                 const nnfw_tensorinfo* info) {
  return guarded(session, input, kAfterPrepare,
                 [&] { return session->set_input(index, input, info); });
}

NNFW_STATUS nnfw_train_set_expected(nnfw_session* session, uint32_t index, const void* expected,
                                    const nnfw_tensorinfo* info) {
  return guarded(session, expected, kAfterPrepare,
                 [&] { return session->set_expected(index, expected, info); });
}

NNFW_STATUS nnfw_train_set_output(nnfw_session* session, uint32_t index, NNFW_TYPE type,
                                  void* buffer, size_t length) {
  return guarded(session, buffer, kAfterPrepare,
                 [&] { return session->set_output(index, number_of(type), buffer, length); });
}

NNFW_STATUS nnfw_train(nnfw_session* session, bool update_weights) {
  return guarded(session, session, kAfterPrepare, [&] { return session->train(update_weights); });
}

NNFW_STATUS nnfw_train_get_loss(nnfw_session* session, uint32_t index, float* loss) {
  return guarded(session, loss, kAfterPrepare, [&] { return session->get_loss(index, *loss); });
}

NNFW_STATUS nnfw_train_export_circle(nnfw_session* session, const char* path) {
  return guarded(session, path, kAfterPrepare, [&] { return session->export_circle(path); });
}

NNFW_STATUS nnfw_train_export_checkpoint(nnfw_session* session, const char* path) {
  return guarded(session, path, kAfterPrepare, [&] { return session->export_checkpoint(path); });
}

NNFW_STATUS nnfw_train_import_checkpoint(nnfw_session* session, const char* path) {
  return guarded(session, path, kAfterLoad, [&] { return session->import_checkpoint(path); });
}

const char* kilonet_nnfw_reason(const nnfw_session* session) {
  const NnfwSlot* const slot = session == nullptr ? nullptr : slot_of(session);
  return slot == nullptr ? "the session is not open" : slot->reason == nullptr ? "" : slot->reason;
}
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace kilonet::detail
