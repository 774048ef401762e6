// What a header that was compiled with --train needs.
#pragma once

#include "kilonet/kilonet.hpp"  // First, for its guards against old C++ and Arduino's macros.
#include "kilonet/train/activations.hpp"
#include "kilonet/train/call.hpp"
#include "kilonet/train/conv.hpp"
#include "kilonet/train/dense.hpp"
#include "kilonet/train/depthwise.hpp"
#include "kilonet/train/flash_rows.hpp"
#include "kilonet/train/flow.hpp"
#include "kilonet/train/gru.hpp"
#include "kilonet/train/pool.hpp"
#include "kilonet/train/trainer.hpp"
