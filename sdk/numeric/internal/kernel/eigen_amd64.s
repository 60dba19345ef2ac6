#include "textflag.h"

// DI is the row and BX its number; AX is the column and CX the order.
// Y0-Y2 hold the row's entries of v, w and next, and Y3 its product with next.
#define UPDATE \
	VMOVUPD      (DI)(AX*8), Y4;      \
	VFNMADD231PD (R9)(AX*8), Y0, Y4;  \
	VFNMADD231PD (R8)(AX*8), Y1, Y4;  \
	VMOVUPD      Y4, (DI)(AX*8);      \
	VFMADD231PD  (R10)(AX*8), Y4, Y3

// func sweepAVX2(a []float64, first int, v, w, next, out []float64)
TEXT ·sweepAVX2(SB), NOSPLIT, $0-128
	MOVQ  a_base+0(FP), DI
	MOVQ  first+24(FP), BX
	MOVQ  v_base+32(FP), R8
	MOVQ  v_len+40(FP), CX
	MOVQ  w_base+56(FP), R9
	MOVQ  next_base+80(FP), R10
	MOVQ  out_base+104(FP), R11
	MOVQ  BX, AX
	IMULQ CX, AX
	LEAQ  (DI)(AX*8), DI

row:
	VBROADCASTSD (R8)(BX*8), Y0
	VBROADCASTSD (R9)(BX*8), Y1
	VBROADCASTSD (R10)(BX*8), Y2
	VXORPD       Y3, Y3, Y3
	MOVQ         BX, AX
	ANDQ         $-4, AX
	UPDATE
	ADDQ         $4, AX
	CMPQ         AX, CX
	JGE          fold

beyond:
	UPDATE
	VFMADD213PD (R11)(AX*8), Y2, Y4
	VMOVUPD     Y4, (R11)(AX*8)
	ADDQ        $4, AX
	CMPQ        AX, CX
	JLT         beyond

fold:
	VEXTRACTF128 $1, Y3, X4
	VADDPD       X4, X3, X3
	VUNPCKHPD    X3, X3, X4
	VADDSD       X4, X3, X3
	VADDSD       (R11)(BX*8), X3, X3
	VMOVSD       X3, (R11)(BX*8)
	LEAQ         (DI)(CX*8), DI
	INCQ         BX
	CMPQ         BX, CX
	JLT          row
	VZEROUPPER
	RET

// Y6 is the diagonal's entry and Y7 the coupling.
#define PIVOT(shifts, pivots, counts) \
	VDIVPD pivots, Y7, pivots; \
	VSUBPD shifts, Y6, Y8;     \
	VSUBPD pivots, Y8, pivots; \
	VPSRLQ $63, pivots, Y8;    \
	VPADDQ Y8, counts, counts

// func countBelowAVX2(diagonal, couplings []float64, shifts *Shifts, below *[8]int64)
TEXT ·countBelowAVX2(SB), NOSPLIT, $0-64
	MOVQ         diagonal_base+0(FP), SI
	MOVQ         diagonal_len+8(FP), CX
	MOVQ         couplings_base+24(FP), DI
	MOVQ         shifts+48(FP), AX
	VMOVUPD      (AX), Y0
	VMOVUPD      32(AX), Y1
	MOVQ         $0x3ff0000000000000, AX // 1.0
	VMOVQ        AX, X2
	VBROADCASTSD X2, Y2
	VMOVUPD      Y2, Y3
	VPXOR        Y4, Y4, Y4
	VPXOR        Y5, Y5, Y5

entry:
	VBROADCASTSD (SI), Y6
	VBROADCASTSD (DI), Y7
	PIVOT(Y0, Y2, Y4)
	PIVOT(Y1, Y3, Y5)
	ADDQ         $8, SI
	ADDQ         $8, DI
	DECQ         CX
	JNZ          entry
	MOVQ         below+56(FP), AX
	VMOVDQU      Y4, (AX)
	VMOVDQU      Y5, 32(AX)
	VZEROUPPER
	RET
