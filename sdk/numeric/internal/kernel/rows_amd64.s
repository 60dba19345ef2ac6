#include "textflag.h"
#include "masks_amd64.h"

// SI is the matrix, DX its stride in bytes, BX walks the list of rows and CX counts those left.
// R8 to R11 are four rows, and AX is the offset along them.

#define ROW(at, to) \
	MOVQ  at(BX), to; \
	IMULQ DX, to;     \
	ADDQ  SI, to

#define FOUR_ROWS ROW(0, R8); ROW(8, R9); ROW(16, R10); ROW(24, R11)

// PREFETCH starts on the rows of the group after next, which the processor cannot foresee.
#define AHEAD(at) \
	MOVQ       at(BX), AX;   \
	IMULQ      DX, AX;       \
	PREFETCHT0 (SI)(AX*1);   \
	PREFETCHT0 64(SI)(AX*1); \
	PREFETCHT0 128(SI)(AX*1); \
	PREFETCHT0 192(SI)(AX*1)

#define PREFETCH \
	CMPQ CX, $12; \
	JLT  near; \
	AHEAD(64); AHEAD(72); AHEAD(80); AHEAD(88); \
near:

#define DOT(row, left, right) \
	VFMADD231PD (row)(AX*1), Y8, left; \
	VFMADD231PD 32(row)(AX*1), Y9, right

#define DOT_TAIL(row, left, right) \
	ADDQ        AX, row;       \
	LOAD(row, Y10, Y11);       \
	VFMADD231PD Y10, Y12, left; \
	VFMADD231PD Y11, Y13, right

// STORE_SUMS adds up the lanes of Y0, Y2, Y4 and Y6, stores the four sums, and moves on to the next rows.
#define STORE_SUMS \
	VHADDPD    Y2, Y0, Y0;        \
	VHADDPD    Y6, Y4, Y4;        \
	VPERM2F128 $0x20, Y4, Y0, Y1; \
	VPERM2F128 $0x31, Y4, Y0, Y2; \
	VADDPD     Y2, Y1, Y0;        \
	VMOVUPD    Y0, (DI);          \
	ADDQ       $32, DI;           \
	ADDQ       $32, BX;           \
	SUBQ       $4, CX

// func dotRowsAVX2(dst, x []float64, stride int, rows []int, t []float64)
TEXT ·dotRowsAVX2(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ stride+48(FP), DX
	SHLQ $3, DX
	MOVQ rows_base+56(FP), BX
	MOVQ rows_len+64(FP), CX
	MOVQ t_base+80(FP), R12
	MOVQ t_len+88(FP), R13
	MOVQ R13, R8
	ANDQ $7, R8
	SUBQ R8, R13
	SHLQ $3, R13
	MASKS(R8)
	LEAQ (R12)(R13*1), R8
	LOAD(R8, Y12, Y13)

rows:
	TESTQ  CX, CX
	JZ     done
	PREFETCH
	FOUR_ROWS
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	VXORPD Y4, Y4, Y4
	VXORPD Y5, Y5, Y5
	VXORPD Y6, Y6, Y6
	VXORPD Y7, Y7, Y7
	XORQ   AX, AX
	TESTQ  R13, R13
	JZ     tail

eight:
	VMOVUPD (R12)(AX*1), Y8
	VMOVUPD 32(R12)(AX*1), Y9
	DOT(R8, Y0, Y1)
	DOT(R9, Y2, Y3)
	DOT(R10, Y4, Y5)
	DOT(R11, Y6, Y7)
	ADDQ    $64, AX
	CMPQ    AX, R13
	JLT     eight

tail:
	TESTQ $7, t_len+88(FP)
	JZ    fold
	DOT_TAIL(R8, Y0, Y1)
	DOT_TAIL(R9, Y2, Y3)
	DOT_TAIL(R10, Y4, Y5)
	DOT_TAIL(R11, Y6, Y7)

fold:
	VADDPD     Y1, Y0, Y0
	VADDPD     Y3, Y2, Y2
	VADDPD     Y5, Y4, Y4
	VADDPD     Y7, Y6, Y6
	STORE_SUMS
	JMP        rows

done:
	VZEROUPPER
	RET

#define ADD(move, add, at, sum, a, b, c, d) \
	move at(DI)(AX*8), sum;     \
	add  at(R8)(AX*8), a, sum;  \
	add  at(R9)(AX*8), b, sum;  \
	add  at(R10)(AX*8), c, sum; \
	add  at(R11)(AX*8), d, sum; \
	move sum, at(DI)(AX*8)

// func addRowsAVX2(dst, x []float64, stride int, rows []int, weights []float64)
TEXT ·addRowsAVX2(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ stride+48(FP), DX
	SHLQ $3, DX
	MOVQ rows_base+56(FP), BX
	MOVQ rows_len+64(FP), CX
	MOVQ weights_base+80(FP), R12
	MOVQ dst_len+8(FP), R13
	ANDQ $-8, R13

rows:
	TESTQ        CX, CX
	JZ           done
	PREFETCH
	FOUR_ROWS
	VBROADCASTSD (R12), Y0
	VBROADCASTSD 8(R12), Y1
	VBROADCASTSD 16(R12), Y2
	VBROADCASTSD 24(R12), Y3
	XORQ         AX, AX
	TESTQ        R13, R13
	JZ           one

eight:
	ADD(VMOVUPD, VFMADD231PD, 0, Y4, Y0, Y1, Y2, Y3)
	ADD(VMOVUPD, VFMADD231PD, 32, Y5, Y0, Y1, Y2, Y3)
	ADDQ $8, AX
	CMPQ AX, R13
	JLT  eight

one:
	CMPQ AX, dst_len+8(FP)
	JGE  next
	ADD(VMOVSD, VFMADD231SD, 0, X4, X0, X1, X2, X3)
	INCQ AX
	JMP  one

next:
	ADDQ $32, BX
	ADDQ $32, R12
	SUBQ $4, CX
	JMP  rows

done:
	VZEROUPPER
	RET

// TAIL_MASK sets K1 to the entries of dst beyond its whole vectors, and R13 to the number of the others.
#define TAIL_MASK \
	MOVQ  dst_len+8(FP), R13; \
	MOVQ  R13, CX;            \
	ANDQ  $7, CX;             \
	SUBQ  CX, R13;            \
	MOVQ  $1, AX;             \
	SHLQ  CX, AX;             \
	DECQ  AX;                 \
	KMOVW AX, K1

// func addRowsAVX512(dst, x []float64, stride int, rows []int, weights []float64)
TEXT ·addRowsAVX512(SB), NOSPLIT, $0-104
	TAIL_MASK
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ stride+48(FP), DX
	SHLQ $3, DX
	MOVQ rows_base+56(FP), BX
	MOVQ rows_len+64(FP), CX
	MOVQ weights_base+80(FP), R12

rows:
	TESTQ        CX, CX
	JZ           done
	PREFETCH
	FOUR_ROWS
	VBROADCASTSD (R12), Z0
	VBROADCASTSD 8(R12), Z1
	VBROADCASTSD 16(R12), Z2
	VBROADCASTSD 24(R12), Z3
	XORQ         AX, AX
	TESTQ        R13, R13
	JZ           tail

eight:
	ADD(VMOVUPD, VFMADD231PD, 0, Z4, Z0, Z1, Z2, Z3)
	ADDQ $8, AX
	CMPQ AX, R13
	JLT  eight

tail:
	KORTESTW    K1, K1
	JZ          next
	VMOVUPD.Z   (DI)(AX*8), K1, Z4
	VFMADD231PD (R8)(AX*8), Z0, K1, Z4
	VFMADD231PD (R9)(AX*8), Z1, K1, Z4
	VFMADD231PD (R10)(AX*8), Z2, K1, Z4
	VFMADD231PD (R11)(AX*8), Z3, K1, Z4
	VMOVUPD     Z4, K1, (DI)(AX*8)

next:
	ADDQ $32, BX
	ADDQ $32, R12
	SUBQ $4, CX
	JMP  rows

done:
	VZEROUPPER
	RET

#define NEXT(at, to) \
	MOVQ  at(AX), to;        \
	IMULQ stride+48(FP), to; \
	SHLQ  $3, to;            \
	ADDQ  x_base+24(FP), to

#define DOT_AHEAD(row, next, sum) \
	VFMADD231PD (row)(AX*1), Z8, sum; \
	PREFETCHT0  (next)(AX*1)

#define HALVES(z, y) \
	VEXTRACTF64X4 $1, z, Y9; \
	VADDPD        Y9, y, y

// While it reads four rows, it fetches the four after the next, which are in SI, DX, R14 and R15.
// func dotRowsAVX512(dst, x []float64, stride int, rows []int, t []float64)
TEXT ·dotRowsAVX512(SB), NOSPLIT, $0-104
	MOVQ      t_len+88(FP), R13
	MOVQ      R13, CX
	ANDQ      $7, CX
	SUBQ      CX, R13
	SHLQ      $3, R13
	MOVQ      $1, AX
	SHLQ      CX, AX
	DECQ      AX
	KMOVW     AX, K1
	MOVQ      dst_base+0(FP), DI
	MOVQ      rows_base+56(FP), BX
	MOVQ      rows_len+64(FP), CX
	MOVQ      t_base+80(FP), R12
	VMOVUPD.Z (R12)(R13*1), K1, Z12

rows:
	TESTQ   CX, CX
	JZ      done
	MOVQ    BX, AX
	NEXT(0, R8); NEXT(8, R9); NEXT(16, R10); NEXT(24, R11)
	LEAQ    64(BX), SI
	CMPQ    CX, $12
	CMOVQGE SI, AX
	NEXT(0, SI); NEXT(8, DX); NEXT(16, R14); NEXT(24, R15)
	VXORPD  Y0, Y0, Y0
	VXORPD  Y2, Y2, Y2
	VXORPD  Y4, Y4, Y4
	VXORPD  Y6, Y6, Y6
	XORQ    AX, AX
	TESTQ   R13, R13
	JZ      tail

eight:
	VMOVUPD (R12)(AX*1), Z8
	DOT_AHEAD(R8, SI, Z0)
	DOT_AHEAD(R9, DX, Z2)
	DOT_AHEAD(R10, R14, Z4)
	DOT_AHEAD(R11, R15, Z6)
	ADDQ    $64, AX
	CMPQ    AX, R13
	JLT     eight

tail:
	KORTESTW    K1, K1
	JZ          fold
	VFMADD231PD (R8)(AX*1), Z12, K1, Z0
	VFMADD231PD (R9)(AX*1), Z12, K1, Z2
	VFMADD231PD (R10)(AX*1), Z12, K1, Z4
	VFMADD231PD (R11)(AX*1), Z12, K1, Z6

fold:
	HALVES(Z0, Y0)
	HALVES(Z2, Y2)
	HALVES(Z4, Y4)
	HALVES(Z6, Y6)
	STORE_SUMS
	JMP        rows

done:
	VZEROUPPER
	RET
