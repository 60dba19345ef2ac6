#include "textflag.h"

// SI and DI walk the two vectors; CX counts the entries left.

#define ADVANCE(n) \
	ADDQ $(8*n), SI; \
	ADDQ $(8*n), DI; \
	SUBQ $n, CX

#define DOT(at, sum) \
	VMOVUPD     at(SI), Y4; \
	VFMADD231PD at(DI), Y4, sum

// func dotAVX2(x, y []float64) float64
TEXT ·dotAVX2(SB), NOSPLIT, $0-56
	MOVQ   x_base+0(FP), SI
	MOVQ   x_len+8(FP), CX
	MOVQ   y_base+24(FP), DI
	VXORPD Y0, Y0, Y0
	CMPQ   CX, $16
	JLT    four
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3

sixteen:
	DOT(0, Y0)
	DOT(32, Y1)
	DOT(64, Y2)
	DOT(96, Y3)
	ADVANCE(16)
	CMPQ   CX, $16
	JGE    sixteen
	VADDPD Y1, Y0, Y0
	VADDPD Y3, Y2, Y2
	VADDPD Y2, Y0, Y0

four:
	CMPQ CX, $4
	JLT  fold
	DOT(0, Y0)
	ADVANCE(4)
	JMP  four

fold:
	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VADDSD       X1, X0, X0

one:
	TESTQ       CX, CX
	JZ          done
	VMOVSD      (SI), X4
	VFMADD231SD (DI), X4, X0
	ADVANCE(1)
	JMP         one

done:
	VMOVSD X0, ret+48(FP)
	VZEROUPPER
	RET

#define AXPY(at) \
	VMOVUPD     at(DI), Y1;     \
	VFMADD231PD at(SI), Y0, Y1; \
	VMOVUPD     Y1, at(DI)

// func axpyAVX2(dst []float64, alpha float64, x []float64)
TEXT ·axpyAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst_base+0(FP), DI
	VBROADCASTSD alpha+24(FP), Y0
	MOVQ         x_base+32(FP), SI
	MOVQ         x_len+40(FP), CX
	CMPQ         CX, $16
	JLT          four

sixteen:
	AXPY(0)
	AXPY(32)
	AXPY(64)
	AXPY(96)
	ADVANCE(16)
	CMPQ CX, $16
	JGE  sixteen

four:
	CMPQ CX, $4
	JLT  one
	AXPY(0)
	ADVANCE(4)
	JMP  four

one:
	TESTQ       CX, CX
	JZ          done
	VMOVSD      (DI), X1
	VFMADD231SD (SI), X0, X1
	VMOVSD      X1, (DI)
	ADVANCE(1)
	JMP         one

done:
	VZEROUPPER
	RET

// func rotateAVX2(x, y []float64, c, s float64)
TEXT ·rotateAVX2(SB), NOSPLIT, $0-64
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	MOVQ         y_base+24(FP), DI
	VBROADCASTSD c+48(FP), Y0
	VBROADCASTSD s+56(FP), Y1
	CMPQ         CX, $4
	JLT          one

four:
	VMOVUPD     (SI), Y2
	VMOVUPD     (DI), Y3
	VMULPD      Y3, Y1, Y4
	VMULPD      Y2, Y1, Y5
	VFMADD231PD Y2, Y0, Y4
	VFMSUB231PD Y3, Y0, Y5
	VMOVUPD     Y4, (SI)
	VMOVUPD     Y5, (DI)
	ADVANCE(4)
	CMPQ        CX, $4
	JGE         four

one:
	TESTQ       CX, CX
	JZ          done
	VMOVSD      (SI), X2
	VMOVSD      (DI), X3
	VMULSD      X3, X1, X4
	VMULSD      X2, X1, X5
	VFMADD231SD X2, X0, X4
	VFMSUB231SD X3, X0, X5
	VMOVSD      X4, (SI)
	VMOVSD      X5, (DI)
	ADVANCE(1)
	JMP         one

done:
	VZEROUPPER
	RET

#define WIDE_AXPY(at) \
	VMOVUPD     at(DI), Z1;     \
	VFMADD231PD at(SI), Z0, Z1; \
	VMOVUPD     Z1, at(DI)

// func axpyAVX512(dst []float64, alpha float64, x []float64)
TEXT ·axpyAVX512(SB), NOSPLIT, $0-56
	MOVQ         dst_base+0(FP), DI
	VBROADCASTSD alpha+24(FP), Z0
	MOVQ         x_base+32(FP), SI
	MOVQ         x_len+40(FP), CX
	CMPQ         CX, $32
	JLT          eight

thirtyTwo:
	WIDE_AXPY(0)
	WIDE_AXPY(64)
	WIDE_AXPY(128)
	WIDE_AXPY(192)
	ADVANCE(32)
	CMPQ CX, $32
	JGE  thirtyTwo

eight:
	CMPQ CX, $8
	JLT  one
	WIDE_AXPY(0)
	ADVANCE(8)
	JMP  eight

one:
	TESTQ       CX, CX
	JZ          done
	VMOVSD      (DI), X1
	VFMADD231SD (SI), X0, X1
	VMOVSD      X1, (DI)
	ADVANCE(1)
	JMP         one

done:
	VZEROUPPER
	RET
