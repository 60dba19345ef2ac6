#include "textflag.h"
#include "masks_amd64.h"

// CENTRED reads a row of the strip, less its means, and steps to the next.
#define CENTRED(from, stride, meansLeft, meansRight, left, right) \
	LOAD(from, left, right);             \
	PREFETCHT0 248(from);                \
	VSUBPD     meansLeft, left, left;    \
	VSUBPD     meansRight, right, right; \
	LEAQ       (from)(stride*8), from

// func stripSumsAVX2(sums *[8]float64, rows int, x []float64, stride int, origin []float64)
TEXT ·stripSumsAVX2(SB), NOSPLIT, $0-72
	MOVQ    sums+0(FP), DI
	MOVQ    rows+8(FP), CX
	MOVQ    x_base+16(FP), SI
	MOVQ    stride+40(FP), DX
	MOVQ    origin_base+48(FP), BX
	MOVQ    origin_len+56(FP), R8
	MASKS(R8)
	LOAD(BX, Y2, Y3)
	VMOVUPD (DI), Y0
	VMOVUPD 32(DI), Y1

row:
	CENTRED(SI, DX, Y2, Y3, Y4, Y5)
	VADDPD Y4, Y0, Y0
	VADDPD Y5, Y1, Y1
	DECQ   CX
	JNZ    row

	VMOVUPD Y0, (DI)
	VMOVUPD Y1, 32(DI)
	VZEROUPPER
	RET

// func stripProductsAVX2(sums *[8]float64, rows int, a []float64, strideA int, meansA, b []float64, strideB int, meansB []float64)
TEXT ·stripProductsAVX2(SB), NOSPLIT, $0-128
	MOVQ    sums+0(FP), DI
	MOVQ    rows+8(FP), CX
	MOVQ    a_base+16(FP), SI
	MOVQ    strideA+40(FP), DX
	MOVQ    meansA_base+48(FP), BX
	MOVQ    meansA_len+56(FP), R8
	MOVQ    b_base+72(FP), R9
	MOVQ    strideB+96(FP), R10
	MOVQ    meansB_base+104(FP), R11
	MASKS(R8)
	LOAD(BX, Y2, Y3)
	LOAD(R11, Y6, Y7)
	VMOVUPD (DI), Y0
	VMOVUPD 32(DI), Y1

row:
	CENTRED(SI, DX, Y2, Y3, Y4, Y5)
	CENTRED(R9, R10, Y6, Y7, Y8, Y9)
	VMULPD Y8, Y4, Y4
	VMULPD Y9, Y5, Y5
	VADDPD Y4, Y0, Y0
	VADDPD Y5, Y1, Y1
	DECQ   CX
	JNZ    row

	VMOVUPD Y0, (DI)
	VMOVUPD Y1, 32(DI)
	VZEROUPPER
	RET
