#include "go_asm.h"
#include "textflag.h"

// Z0-Z23 hold the sums, Z24-Z25 a term of B, Z26 one of A.
// SI and R8 walk the panels of A, DI and R9 those of B.

#define LINE(at, left, right) \
	VBROADCASTSD at, Z26;        \
	VFMADD231PD  Z24, Z26, left; \
	VFMADD231PD  Z25, Z26, right

#define LEFT(at, left, right) \
	VFMADD231PD.BCST at, Z24, left

#define TERM(line) \
	line((SI), Z0, Z1);     \
	line(8(SI), Z2, Z3);    \
	line(16(SI), Z4, Z5);   \
	line(24(SI), Z6, Z7);   \
	line(32(SI), Z8, Z9);   \
	line(40(SI), Z10, Z11); \
	line((R8), Z12, Z13);   \
	line(8(R8), Z14, Z15);  \
	line(16(R8), Z16, Z17); \
	line(24(R8), Z18, Z19); \
	line(32(R8), Z20, Z21); \
	line(40(R8), Z22, Z23); \
	ADDQ $48, SI;           \
	ADDQ $48, R8;           \
	ADDQ $64, DI;           \
	ADDQ $64, R9;           \
	DECQ CX

#define START_ROW(left, right) \
	VPXORQ     left, left, left;    \
	VPXORQ     right, right, right; \
	PREFETCHT1 (DI);                \
	PREFETCHT1 64(DI);              \
	PREFETCHT1 120(DI);             \
	LEAQ       (DI)(DX*8), DI

// Memory that the masks leave out is neither read nor written.
#define ADD_ROW(left, right) \
	KMOVW    (BX), K1;                 \
	KSHIFTRW $8, K1, K2;               \
	VMULPD   Z26, left, left;          \
	VMULPD   Z26, right, right;        \
	VADDPD   (DI), left, K1, left;     \
	VADDPD   64(DI), right, K2, right; \
	VMOVUPD  left, K1, (DI);           \
	VMOVUPD  right, K2, 64(DI);        \
	ADDQ     $2, BX;                   \
	LEAQ     (DI)(DX*8), DI

#define EACH_ROW(do) \
	do(Z0, Z1); do(Z2, Z3); do(Z4, Z5); do(Z6, Z7); do(Z8, Z9); do(Z10, Z11); \
	do(Z12, Z13); do(Z14, Z15); do(Z16, Z17); do(Z18, Z19); do(Z20, Z21); do(Z22, Z23)

// func multiplyWideTileAVX512(t *wideTile)
TEXT ·multiplyWideTileAVX512(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), AX
	MOVQ wideTile_c(AX), DI
	MOVQ wideTile_cStep(AX), DX
	EACH_ROW(START_ROW)

	MOVQ    wideTile_depth(AX), CX
	MOVQ    wideTile_a(AX), SI
	MOVQ    wideTile_aSecond(AX), R8
	LEAQ    (SI)(R8*8), R8
	MOVQ    wideTile_b(AX), DI
	MOVQ    wideTile_bSecond(AX), R9
	TESTQ   R9, R9
	LEAQ    (DI)(R9*8), R9
	JZ      left
	PCALIGN $64

both:
	VMOVUPD    (DI), Z24
	VMOVUPD    (R9), Z25
	PREFETCHT0 512(DI)
	PREFETCHT0 512(R9)
	TERM(LINE)
	JNZ        both
	JMP        finish
	PCALIGN    $64

left:
	VMOVUPD (DI), Z24
	TERM(LEFT)
	JNZ     left

finish:
	MOVQ         wideTile_c(AX), DI
	LEAQ         wideTile_wanted(AX), BX
	VBROADCASTSD wideTile_alpha(AX), Z26
	EACH_ROW(ADD_ROW)
	VZEROUPPER
	RET
