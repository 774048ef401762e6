// The FPU's tiles for training. backend/portable/products.hpp specifies them.
#pragma once

#include "kilonet/backend/cortex_m4/floats.hpp"
#include "kilonet/backend/portable/products.hpp"

#if KILONET_DETAIL_FPU
namespace kilonet::detail::cortex_m4 {

/// About 45 cycles for the 16 multiply-adds of four rows.
///
///   r0 tile   r1 right   r2 result   r3 result_end   r12 a stride   lr loop count
///   r4 to r7 the left lines, or if they lie side by side the first and its stride
///   r8 to r11 the same of the right   s0 to s3 left values   s4 to s7 products
///   s8 to s11 right values   s16 to s31 sums, by row then column
template <Lines Left, Lines Right, int Rows>
KILONET_TILE void add_product_rows(const ProductTile* /*tile*/, const Byte* /*right*/,
                                   Byte* /*result*/, const Byte* /*result_end*/) noexcept {
  asm(KILONET_DETAIL_FLOAT_ASSEMBLY(R"(
    .macro sums instruction
      \instruction r2, {s16-s19}
      .if %c[rows] > 1; add r6, r2, r12; \instruction r6, {s20-s23}; .endif
      .if %c[rows] > 2; add r6, r12; \instruction r6, {s24-s27}; .endif
      .if %c[rows] > 3; add r6, r12; \instruction r6, {s28-s31}; .endif
    .endm
    .macro spread count, p, q, r, s
      .if \count > 2; add \r, \p, \q, lsl #1; .endif
      .if \count > 3; add \s, \r, \q; .endif
      .if \count > 1; add \q, \p; .endif
    .endm
    .macro move_on count, p, q, r, s
      add \p, #.Lat
      .if \count > 1; add \q, #.Lat; .endif
      .if \count > 2; add \r, #.Lat; .endif
      .if \count > 3; add \s, #.Lat; .endif
    .endm
    .macro row index, x, a, b, c, d
      .if %c[rows] > \index
        vmul.f32 s4, s8, \x; vmul.f32 s5, s9, \x; vmul.f32 s6, s10, \x; vmul.f32 s7, s11, \x
        vadd.f32 \a, \a, s4; vadd.f32 \b, \b, s5; vadd.f32 \c, \c, s6; vadd.f32 \d, \d, s7
      .endif
    .endm
    .macro steps count
      .set .Lat, 0
      .rept \count
        .if %c[left]
          vldr s0, [r4, #.Lat]
          .if %c[rows] > 1; vldr s1, [r5, #.Lat]; .endif
          .if %c[rows] > 2; vldr s2, [r6, #.Lat]; .endif
          .if %c[rows] > 3; vldr s3, [r7, #.Lat]; .endif
        .else
          transfer vldmia, r4, %c[rows], s0, s1, s2, s3
          add r4, r5
        .endif
        .if %c[right]
          vldr s8, [r8, #.Lat]; vldr s9, [r9, #.Lat]
          vldr s10, [r10, #.Lat]; vldr s11, [r11, #.Lat]
        .else
          vldmia r8, {s8-s11}
          add r8, r9
        .endif
        row 0, s0, s16, s17, s18, s19; row 1, s1, s20, s21, s22, s23
        row 2, s2, s24, s25, s26, s27; row 3, s3, s28, s29, s30, s31
        .set .Lat, .Lat + 4
      .endr
      .if %c[left]; move_on %c[rows], r4, r5, r6, r7; .endif
      .if %c[right]; move_on 4, r8, r9, r10, r11; .endif
    .endm

    .set .Lunroll, 4
    .if %c[rows] == 1; .set .Lunroll, 8; .endif

    push {r4-r11, lr}
    .if %c[rows] > 1; vpush {s16-s31}; .else; vpush {s16-s19}; .endif
  1:
    ldm r0, {r4, r5, r9, r12, lr}
    sums vldmia
    mov r8, r1
    .if %c[right]; add r1, r1, r9, lsl #2; spread 4, r8, r9, r10, r11; .else; adds r1, #16; .endif
    .if %c[left]; spread %c[rows], r4, r5, r6, r7; .else; subs r5, #4 * %c[rows]; .endif
    subs lr, #.Lunroll
    bmi 3f
  2:
    steps .Lunroll
    subs lr, #.Lunroll
    bpl 2b
  3:
    adds lr, #.Lunroll
    beq 5f
  4:
    steps 1
    subs lr, #1
    bne 4b
  5:
    sums vstmia
    adds r2, #16
    cmp r2, r3
    bne 1b
    .if %c[rows] > 1; vpop {s16-s31}; .else; vpop {s16-s19}; .endif
    pop {r4-r11, pc}

    .purgem sums; .purgem spread; .purgem move_on; .purgem row; .purgem steps
  )")::[left] "i"(Left == Lines::kWhole ? 1 : 0),
      [right] "i"(Right == Lines::kWhole ? 1 : 0), [rows] "i"(Rows));
}

/// 43 cycles for 8 multiply-adds.
///
///   r0 the next to write   r1 from   r2 factor, then loop count   r3 the next to read
///   s0 factor   s4 to s7 products   s8 to s15 sums
template <int Count>
KILONET_TILE void add_multiple(Byte* /*to*/, const Byte* /*from*/,
                               const Byte* /*factor*/) noexcept {
  asm(KILONET_DETAIL_FLOAT_ASSEMBLY(R"(
    .macro sums instruction, pointer, count
      .if \count == 8
        \instruction \pointer!, {s8-s15}
      .else
        transfer \instruction, \pointer, \count, s8, s9, s10, s11
        transfer \instruction, \pointer, \count-4, s12, s13, s14, s15
      .endif
    .endm
    .macro values count
      sums vldmia, r3, \count
      transfer vldmia, r1, \count, s4, s5, s6, s7
      accumulate \count, s8, s9, s10, s11, s0, s0, s0, s0
      transfer vldmia, r1, \count-4, s4, s5, s6, s7
      accumulate \count-4, s12, s13, s14, s15, s0, s0, s0, s0
      sums vstmia, r0, \count
    .endm

    vldr s0, [r2]
    mov r3, r0
    .if %c[count] >= 16
      movw r2, #(%c[count] / 16) & 65535
      movt r2, #(%c[count] / 16) >> 16
    1:
      values 8
      values 8
      subs r2, #1
      bne 1b
    .endif
    .if %c[count] & 8; values 8; .endif
    .set .Lleft, %c[count] & 7
    values .Lleft
    bx lr

    .purgem sums; .purgem values
  )")::[count] "i"(Count));
}

}  // namespace kilonet::detail::cortex_m4
#endif
