#pragma once

#include <cstddef>

namespace kilonet {

/// What a call came to. The values never change.
enum class Status : int {
  kOk = 0,
  kTooSmall = 1,
  kMisaligned = 2,
  kNoScratch = 3,
  kOtherModel = 4,
  kDamaged = 5,
  kOtherVersion = 6,
  kBusy = 7,
  kNotStarted = 8,
  kNoAnswer = 9,
  kNotConnected = 10,
  kDropped = 11,
  kNoBuffers = 12,
  kWrongGroups = 13,
  kKernelFailed = 14,
  kNoContext = 15,
  kAlreadySet = 16,
  kWrongType = 17,
  kNoRun = 18,
  kWrongTarget = 19,
  kWrongOption = 20,
  kNotFinite = 21,
  kNotProbabilities = 22,
  kNoCheckpoint = 23,
  kStorageFailed = 24,
  kScratchInUse = 25,
};

constexpr const char* to_string(Status status) noexcept {
  switch (status) {
    case Status::kOk:
      return "ok";
    case Status::kTooSmall:
      return "the buffer is too small";
    case Status::kMisaligned:
      return "a buffer must be aligned to 8 bytes, and flash to its rows";
    case Status::kNoScratch:
      return "the model has no scratch; call use_scratch";
    case Status::kOtherModel:
      return "it belongs to another model";
    case Status::kDamaged:
      return "the stored weights are damaged";
    case Status::kOtherVersion:
      return "the stored weights are of a later version";
    case Status::kBusy:
      return "a frame is under way; wait for it";
    case Status::kNotStarted:
      return "no frame was started";
    case Status::kNoAnswer:
      return "the core did not answer in time";
    case Status::kNotConnected:
      return "it has no core; call connect or join";
    case Status::kDropped:
      return "connecting again dropped the frame";
    case Status::kNoBuffers:
      return "it has no buffers; call set_buffers";
    case Status::kWrongGroups:
      return "give each group once, in order";
    case Status::kKernelFailed:
      return "a kernel failed";
    case Status::kNoContext:
      return "the model has no context; call set_context";
    case Status::kAlreadySet:
      return "the context is already set";
    case Status::kWrongType:
      return "the buffer's values are not of the type Raw";
    case Status::kNoRun:
      return "there is no fresh output; call run first";
    case Status::kWrongTarget:
      return "the target does not suit the output and the loss";
    case Status::kWrongOption:
      return "an option is out of range, or was not compiled in";
    case Status::kNotFinite:
      return "the loss or a gradient is not finite; lower the learning rate, or scale the inputs";
    case Status::kNotProbabilities:
      return "the outputs are no probabilities; take the loss from logits";
    case Status::kNoCheckpoint:
      return "there is no checkpoint";
    case Status::kStorageFailed:
      return "the storage cannot be read or written";
    case Status::kScratchInUse:
      return "another run has the shared scratch; run the models in turn";
  }
  return "unknown status";
}

/// The answer to a call that takes the caller's buffers. It converts to its Status.
struct BufferStatus {
  Status status = Status::kOk;
  /// For a buffer that was refused, the size that it must have.
  std::size_t needed_bytes = 0;

  constexpr operator Status() const noexcept { return status; }
};

}  // namespace kilonet
