// Chooses the tiles: assembly where the target has the instructions, else the portable twins.
// Nothing else in a model depends on the target, so a header builds anywhere with the same results.
#pragma once

#include "kilonet/backend/cortex_m0/matrix.hpp"
#include "kilonet/backend/cortex_m0/strip.hpp"
#include "kilonet/backend/cortex_m4/add.hpp"
#include "kilonet/backend/cortex_m4/expand.hpp"
#include "kilonet/backend/cortex_m4/float_instructions.hpp"
#include "kilonet/backend/cortex_m4/floats.hpp"
#include "kilonet/backend/cortex_m4/instructions.hpp"
#include "kilonet/backend/cortex_m4/panel.hpp"
#include "kilonet/backend/cortex_m4/pooling.hpp"
#include "kilonet/backend/cortex_m4/row.hpp"
#include "kilonet/backend/cortex_m4/strip.hpp"
#include "kilonet/backend/cortex_m4/taps.hpp"
#include "kilonet/backend/cortex_m4/wide.hpp"
#include "kilonet/backend/cortex_m4/wide_row.hpp"
#include "kilonet/backend/cortex_m4/winograd.hpp"
#include "kilonet/backend/portable/add.hpp"
#include "kilonet/backend/portable/depthwise.hpp"
#include "kilonet/backend/portable/float_instructions.hpp"
#include "kilonet/backend/portable/floats.hpp"
#include "kilonet/backend/portable/instructions.hpp"
#include "kilonet/backend/portable/matrix.hpp"
#include "kilonet/backend/portable/pooling.hpp"
#include "kilonet/backend/portable/winograd.hpp"

namespace kilonet::detail {

#if KILONET_DETAIL_CORTEX_M4
namespace tiles = cortex_m4;
#elif KILONET_DETAIL_CORTEX_M0
namespace cortex_m0 {
using namespace portable;  // For each tile that it lacks.
}  // namespace cortex_m0
namespace tiles = cortex_m0;
#else
namespace tiles = portable;
#endif

#if KILONET_DETAIL_FPU
namespace float_tiles = cortex_m4;
#else
namespace float_tiles = portable;
#endif

}  // namespace kilonet::detail
