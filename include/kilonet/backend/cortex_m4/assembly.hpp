// What the Cortex-M4 tiles share. A tile is a naked function, so that its speed does not depend on
// the compiler or its flags. It takes only "i" operands, uses only numeric labels and .L symbols,
// and purges each macro that it defines, so that it can be instantiated many times in one file.
#pragma once

// Only this header tests the target.
#if defined(__thumb2__) && defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED)
#define KILONET_DETAIL_CORTEX_M4 1
#else
#define KILONET_DETAIL_CORTEX_M4 0
#endif

#if defined(__thumb2__) && defined(__ARM_FP) && (__ARM_FP & 4)
#define KILONET_DETAIL_FPU 1
#else
#define KILONET_DETAIL_FPU 0
#endif

// Stack protectors and coverage counters would overwrite the arguments.
#if __has_attribute(no_stack_protector)
#define KILONET_DETAIL_UNPROTECTED no_stack_protector,
#else
#define KILONET_DETAIL_UNPROTECTED
#endif
#if __has_attribute(no_profile_instrument_function)
#define KILONET_DETAIL_UNCOUNTED no_profile_instrument_function,
#else
#define KILONET_DETAIL_UNCOUNTED
#endif
#define KILONET_TILE                                                                  \
  __attribute__((KILONET_DETAIL_UNPROTECTED KILONET_DETAIL_UNCOUNTED naked, noinline, \
                 no_instrument_function))

/// Wraps a tile's text in three macros.
///
/// `advance pointer, bytes` and `retreat pointer, bytes` move a pointer by a constant from 0 to
/// 2^20, and leave the flags alone.
///
/// `requantise sum, mantissa, addend, shift, spare` is FusedRescale::apply. It reads .Lgain_bits
/// and .Lsigned, and overwrites `spare`.
#define KILONET_DETAIL_ASSEMBLY(text)                        \
  ".macro advance pointer, bytes\n"                          \
  "  .if ((\\bytes) >> 12) > 0\n"                            \
  "    add \\pointer, \\pointer, #((\\bytes) >> 12) << 12\n" \
  "  .endif\n"                                               \
  "  .if ((\\bytes) & 4095) > 0\n"                           \
  "    addw \\pointer, \\pointer, #(\\bytes) & 4095\n"       \
  "  .endif\n"                                               \
  ".endm\n"                                                  \
  ".macro retreat pointer, bytes\n"                          \
  "  .if ((\\bytes) >> 12) > 0\n"                            \
  "    sub \\pointer, \\pointer, #((\\bytes) >> 12) << 12\n" \
  "  .endif\n"                                               \
  "  .if ((\\bytes) & 4095) > 0\n"                           \
  "    subw \\pointer, \\pointer, #(\\bytes) & 4095\n"       \
  "  .endif\n"                                               \
  ".endm\n"                                                  \
  ".macro requantise sum, mantissa, addend, shift, spare\n"  \
  "  .if .Lgain_bits == 0\n"                                 \
  "    lsl \\sum, \\sum, #1\n"                               \
  "  .endif\n"                                               \
  "  .if .Lsigned\n"                                         \
  "    .if .Lgain_bits == 8\n"                               \
  "      asr \\sum, \\sum, #7\n"                             \
  "    .endif\n"                                             \
  "    smmlar \\spare, \\sum, \\mantissa, \\addend\n"        \
  "    add \\sum, \\spare, \\sum, asr #31\n"                 \
  "  .elseif .Lgain_bits == 8\n"                             \
  "    smmla \\sum, \\sum, \\mantissa, \\addend\n"           \
  "  .else\n"                                                \
  "    smmlar \\sum, \\sum, \\mantissa, \\addend\n"          \
  "  .endif\n"                                               \
  "  asr \\sum, \\sum, \\shift\n"                            \
  "  ssat \\sum, #8, \\sum\n"                                \
  ".endm\n" text                                             \
  ".purgem advance\n"                                        \
  ".purgem retreat\n"                                        \
  ".purgem requantise\n"
