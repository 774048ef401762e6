// Attributes that keep the shape of the code the same under -Og, -Os and -O2.
#pragma once

/// A helper of a hot loop: inlined at every optimisation level.
#define KILONET_INLINE __attribute__((always_inline)) inline

/// A layer's entry point: kept out of run(), so that layers of one shape share code and no two
/// stack frames add up.
#define KILONET_KERNEL __attribute__((noinline))
