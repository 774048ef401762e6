// Audio features for a model's input, and detections from its scores.
#pragma once

#include "kilonet/kilonet.hpp"  // First, for its guards against old C++ and Arduino's macros.
#include "kilonet/signal/detector.hpp"
#include "kilonet/signal/spectrogram.hpp"
#include "kilonet/signal/stream.hpp"
