// Attributes that keep the shape of the code the same under any compiler and flags.
#pragma once

/// A helper of a hot loop: inlined at every optimisation level.
#define KILONET_DETAIL_INLINE __attribute__((always_inline)) inline

/// The same for a lambda.
#define KILONET_DETAIL_INLINE_LAMBDA __attribute__((always_inline))

/// A layer's entry point: kept out of run(), so that layers of one shape share code and no two
/// stack frames add up.
#define KILONET_DETAIL_KERNEL __attribute__((noinline))

/// Keeps the compiler from replacing the loop that it stands in.
#ifdef KILONET_NO_ASM
#define KILONET_DETAIL_KEEP_LOOP()
#else
#define KILONET_DETAIL_KEEP_LOOP() asm("")
#endif

/// Puts an inline variable in the section `name`. GCC would join all of one file that share a name
/// into the first one's COMDAT group; a comment that the assembler drops keeps them apart.
#ifdef __clang__
#define KILONET_SECTION(name, identity) __attribute__((section(name)))
#else
#define KILONET_SECTION(name, identity) __attribute__((section(name "/*" identity "*/")))
#endif
