#include "go_asm.h"
#include "textflag.h"

// V0-V23 hold the sums, V24-V27 a term of B, V28 one of A, V30 its mean, V31 ones.
// R1-R6 walk the lines of A by R9 bytes, and R7 walks B by R10. R11 and R12 are
// A's and B's means. Go's assembler has no vector subtraction of floats, so
// centring subtracts the mean times one, which is as exact.

#define START_LINE(n, line) \
	MOVD (tile_aRows+8*n)(R0), line; \
	ADD  line<<3, R13, line

#define SUM(s0, s1, s2, s3) \
	VFMLA V24.D2, V28.D2, s0.D2; \
	VFMLA V25.D2, V28.D2, s1.D2; \
	VFMLA V26.D2, V28.D2, s2.D2; \
	VFMLA V27.D2, V28.D2, s3.D2

#define LINE(line, s0, s1, s2, s3) \
	VLD1R (line), [V28.D2]; \
	ADD   R9, line;         \
	SUM(s0, s1, s2, s3)

#define CENTRED_LINE(line, s0, s1, s2, s3) \
	VLD1R (line), [V28.D2];       \
	ADD   R9, line;               \
	VFMLS V31.D2, V30.D2, V28.D2; \
	SUM(s0, s1, s2, s3)

#define TERM(each) \
	each(R1, V0, V1, V2, V3);     \
	each(R2, V4, V5, V6, V7);     \
	each(R3, V8, V9, V10, V11);   \
	each(R4, V12, V13, V14, V15); \
	each(R5, V16, V17, V18, V19); \
	each(R6, V20, V21, V22, V23); \
	ADD R10, R7;                  \
	SUB $1, R8

#define CLEAR(s0, s1, s2, s3) \
	VEOR s0.B16, s0.B16, s0.B16; \
	VEOR s1.B16, s1.B16, s1.B16; \
	VEOR s2.B16, s2.B16, s2.B16; \
	VEOR s3.B16, s3.B16, s3.B16

// func sumTileNEON(t *tile)
TEXT ·sumTileNEON(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD tile_a(R0), R13
	START_LINE(0, R1)
	START_LINE(1, R2)
	START_LINE(2, R3)
	START_LINE(3, R4)
	START_LINE(4, R5)
	START_LINE(5, R6)
	MOVD tile_b(R0), R7
	MOVD tile_depth(R0), R8
	MOVD tile_aStep(R0), R9
	MOVD tile_bStep(R0), R10
	LSL  $3, R9
	LSL  $3, R10
	MOVD tile_aMeans(R0), R11
	MOVD tile_bMeans(R0), R12
	MOVD $0x3ff0000000000000, R13
	VDUP R13, V31.D2
	CLEAR(V0, V1, V2, V3)
	CLEAR(V4, V5, V6, V7)
	CLEAR(V8, V9, V10, V11)
	CLEAR(V12, V13, V14, V15)
	CLEAR(V16, V17, V18, V19)
	CLEAR(V20, V21, V22, V23)
	CBNZ R11, centreA
	ADD  $32, R12, R13

plain:
	VLD1  (R7), [V24.D2, V25.D2, V26.D2, V27.D2]
	CBZ   R12, sum
	VLD1  (R12), [V28.D2, V29.D2]
	VFMLS V31.D2, V28.D2, V24.D2
	VFMLS V31.D2, V29.D2, V25.D2
	VLD1  (R13), [V28.D2, V29.D2]
	VFMLS V31.D2, V28.D2, V26.D2
	VFMLS V31.D2, V29.D2, V27.D2

sum:
	TERM(LINE)
	CBNZ R8, plain
	B    store

centreA:
	VLD1    (R7), [V24.D2, V25.D2, V26.D2, V27.D2]
	VLD1R.P 8(R11), [V30.D2]
	TERM(CENTRED_LINE)
	CBNZ    R8, centreA

store:
	ADD    $tile_sums, R0
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0)
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], 64(R0)
	VST1.P [V12.D2, V13.D2, V14.D2, V15.D2], 64(R0)
	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], 64(R0)
	VST1   [V20.D2, V21.D2, V22.D2, V23.D2], (R0)
	RET
