// The convolution tiles: four pixels by two channels. backend/portable/matrix.hpp specifies them.
#pragma once

#include "kilonet/backend/cortex_m4/assembly.hpp"
#include "kilonet/tensor/block_layout.hpp"

#if KILONET_DETAIL_CORTEX_M4
namespace kilonet::detail::cortex_m4 {

/// What a word of inputs becomes in a panel: two forms, or itself.
enum class Form { kSplit, kPaired, kHalves };

/// Works in groups of four words: one of each of four pixels, or four of one.
/// 3 * PixelStep stays under 4000.
///
///   r0 inputs   r1 panel   r2, r3, r4, r12 the group   r5 a form   lr loop count
template <Form Which, int Words, int Pixels, int PixelStep>
KILONET_TILE void fill_panel(const Byte* /*inputs*/, Byte* /*panel*/) noexcept {
  asm(KILONET_DETAIL_ASSEMBLY(R"(
    .set .Lline, 32 - 16 * %c[halves]
    .if %c[pixels] == 4
      .set .Lin_word, %c[step]; .set .Lin_group, 4
      .set .Lout_word, 4;       .set .Lout_group, .Lline
    .else
      .set .Lin_word, 4;        .set .Lin_group, 16
      .set .Lout_word, .Lline;  .set .Lout_group, 4 * .Lline
    .endif

    .macro get word, index
      .if \index < .Lleft
        ldr \word, [r0, #.Lgroup * .Lin_group + \index * .Lin_word]
      .endif
    .endm
    .macro put word, index
      .if \index < .Lleft && %c[halves]
        str \word, [r1, #.Lgroup * .Lout_group + \index * .Lout_word]
      .elseif \index < .Lleft
        sxtb16 r5, \word
        .if %c[paired]
          eor \word, \word, #0x007F007F
        .else
          sxtb16 \word, \word, ror #8
        .endif
        str r5, [r1, #.Lgroup * .Lout_group + \index * .Lout_word]
        str \word, [r1, #.Lgroup * .Lout_group + \index * .Lout_word + 16]
      .endif
    .endm
    .macro words count
      .set .Lgroup, 0
      .rept (\count + 3) / 4
        .set .Lleft, \count - 4 * .Lgroup
        get r2, 0; get r3, 1; get r4, 2; get r12, 3
        put r2, 0; put r3, 1; put r4, 2; put r12, 3
        .set .Lgroup, .Lgroup + 1
      .endr
    .endm

    push {r4, r5, lr}
    .set .Lwords, %c[words] * %c[pixels]
    .if .Lwords >= 32
      movw lr, #.Lwords / 16
    1:
      words 16
      advance r0, 4*.Lin_group
      advance r1, 4*.Lout_group
      subs lr, #1
      bne 1b
      .set .Lwords, .Lwords & 15
    .endif
    words .Lwords
    pop {r4, r5, pc}

    .purgem get; .purgem put; .purgem words
  )")::[paired] "i"(int{Which == Form::kPaired}),
      [halves] "i"(int{Which == Form::kHalves}), [words] "i"(Words), [pixels] "i"(Pixels),
      [step] "i"(PixelStep));
}

template <bool Paired, int Quads, int Pixels, int PixelStep>
KILONET_INLINE void expand(const Byte* inputs, Byte* panel) noexcept {
  fill_panel<Paired ? Form::kPaired : Form::kSplit, Quads, Pixels, PixelStep>(inputs, panel);
}

/// 33 cycles for the 32 multiply-adds of a Paired quad. Beyond 40 quads it loops, to stay in the
/// cache.
///
///   r0 panel   r1 weights   r2, r3 a word of each channel   r12, lr a word of two pixels
///   r4 to r11 sums, by pixel then channel   stack: panel, out_end, out, loop count
template <typename Layout, int Quads, int Channels>
KILONET_TILE void multiply_panel(const Byte* /*panel*/, const Word* /*weights*/, Byte* /*out*/,
                                 const Byte* /*out_end*/) noexcept {
  asm(KILONET_DETAIL_ASSEMBLY(R"(
    .set .Lgain_bits, %c[gain]
    .set .Lsigned, %c[sign]

    .macro two_pixels a, b, c, d, from_bias
      ldm r0!, {r12, lr}
      .if \from_bias
        smlad \a, r12, r2, r10; smlad \b, r12, r3, r11
        smlad \c, lr, r2, r10;  smlad \d, lr, r3, r11
      .else
        smlad \a, r12, r2, \a;  smlad \b, r12, r3, \b
        smlad \c, lr, r2, \c;   smlad \d, lr, r3, \d
      .endif
    .endm
    .macro one_quad from_bias
      .if %c[paired]
        ldm r1!, {r2, r3}
      .else
        ldrd r2, r3, [r1]
        sxtb16 r2, r2; sxtb16 r3, r3
      .endif
      two_pixels r4, r5, r6, r7, \from_bias
      two_pixels r8, r9, r10, r11, \from_bias
      .if %c[paired]
        sxtb16 r2, r2; sxtb16 r3, r3
      .else
        ldm r1!, {r2, r3}
        sxtb16 r2, r2, ror #8; sxtb16 r3, r3, ror #8
      .endif
      two_pixels r4, r5, r6, r7, 0
      two_pixels r8, r9, r10, r11, 0
    .endm
    .set .Lbytes, 1 + 3 * %c[sums]
    .macro put sum, base, offset
      .if %c[sums]
        str \sum, [\base, #\offset]
      .else
        strb \sum, [\base, #\offset]
      .endif
    .endm
    .macro emit sum, pixel, channel
      .if !%c[sums]
        .if \pixel == 0; ldm r1!, {r2, r3, r12}; .endif
        requantise \sum, r2, r3, r12, r0
      .elseif %c[paired]
        asr \sum, \sum, #8
      .endif
      .if (\pixel * %c[channels] + \channel) * .Lbytes < 4096
        put \sum, lr, (\pixel*%c[channels]+\channel)*.Lbytes
      .else
        mov r0, lr
        advance r0, \pixel*%c[channels]*.Lbytes
        put \sum, r0, \channel*.Lbytes
      .endif
    .endm

    .set .Lloops, 0
    .if %c[quads] > 40
      .set .Lloops, (%c[quads] - 1) / 16
    .endif

    push {r4-r11, lr}
    push {r2, r3}
    push {r0, r3}
  1:
    ldm r1!, {r10, r11}
    one_quad 1
    .rept %c[quads] - 1 - 16 * .Lloops
      one_quad 0
    .endr
    .if .Lloops
      movw r2, #.Lloops
    2:
      str r2, [sp, #12]
      .rept 16
        one_quad 0
      .endr
      ldr r2, [sp, #12]
      subs r2, #1
      bne 2b
    .endif

    ldr lr, [sp, #8]
    emit r4, 0, 0; emit r6, 1, 0; emit r8, 2, 0; emit r10, 3, 0
    add r4, lr, #2 * .Lbytes
    .if %c[channels] & 1
      ldr r6, [sp, #4]
      cmp r4, r6
      bhi 3f
    .endif
    emit r5, 0, 1; emit r7, 1, 1; emit r9, 2, 1; emit r11, 3, 1
    str r4, [sp, #8]
    ldrd r0, r6, [sp]
    cmp r4, r6
    bne 1b
  3:
    add sp, #16
    pop {r4-r11, pc}

    .purgem two_pixels; .purgem one_quad; .purgem put; .purgem emit
  )")::[paired] "i"(int{Layout::kPaired}),
      [gain] "i"(Layout::Stage::kGainBits), [sign] "i"(int{Layout::Stage::kSigned}),
      [sums] "i"(int{Layout::kGivesSums}), [quads] "i"(Quads), [channels] "i"(Channels));
}

}  // namespace kilonet::detail::cortex_m4
#endif
