#include "go_asm.h"
#include "textflag.h"
#include "masks_amd64.h"

#define PUT_PANEL \
	VMOVUPD Y0, (R12);        \
	VMOVUPD Y1, 32(R12);      \
	LEAQ    (R12)(R10*8), R12; \
	LEAQ    (SI)(R9*8), SI;   \
	LEAQ    (BX)(R9*8), BX;   \
	SUBQ    R9, CX

// Eight entries are written whatever the width: the excess lands on the next
// term, which is written later, or on the padding.
//
// func packAcrossAVX2(dst, src []float64, offsets []int, means []float64, width, size int)
TEXT ·packAcrossAVX2(SB), NOSPLIT, $0-112
	MOVQ dst_base+0(FP), DI
	MOVQ offsets_base+48(FP), R8
	MOVQ offsets_len+56(FP), R11
	MOVQ width+96(FP), R9
	MOVQ size+104(FP), R10

row:
	MOVQ src_base+24(FP), SI
	MOVQ (R8), AX
	LEAQ (SI)(AX*8), SI
	MOVQ (8*const_rowsAhead)(R8), DX
	SUBQ AX, DX
	MOVQ means_base+72(FP), BX
	MOVQ means_len+80(FP), CX
	MOVQ DI, R12
	CMPQ CX, $8
	JLT  edge

panel:
	PREFETCHT0 (SI)(DX*8)
	VMOVUPD    (SI), Y0
	VMOVUPD    32(SI), Y1
	VSUBPD     (BX), Y0, Y0
	VSUBPD     32(BX), Y1, Y1
	PUT_PANEL
	CMPQ       CX, $8
	JGE        panel

edge:
	CMPQ       CX, $0
	JLE        next
	PREFETCHT0 (SI)(DX*8)
	MASKS(CX)
	LOAD(SI, Y0, Y1)
	LOAD(BX, Y2, Y3)
	VSUBPD     Y2, Y0, Y0
	VSUBPD     Y3, Y1, Y1
	PUT_PANEL
	JMP        edge

next:
	ADDQ $8, R8
	LEAQ (DI)(R9*8), DI
	DECQ R11
	JNZ  row
	VZEROUPPER
	RET

// TRANSPOSE centres 4 x 4 entries and writes them to four terms, R10 bytes apart.
#define TRANSPOSE(from, to) \
	VMOVUPD    (from), Y0;        \
	VMOVUPD    (from)(DX*1), Y1;  \
	VMOVUPD    (from)(DX*2), Y2;  \
	VMOVUPD    (from)(R8*1), Y3;  \
	VSUBPD     Y8, Y0, Y0;        \
	VSUBPD     Y8, Y1, Y1;        \
	VSUBPD     Y8, Y2, Y2;        \
	VSUBPD     Y8, Y3, Y3;        \
	VUNPCKLPD  Y1, Y0, Y4;        \
	VUNPCKHPD  Y1, Y0, Y5;        \
	VUNPCKLPD  Y3, Y2, Y6;        \
	VUNPCKHPD  Y3, Y2, Y7;        \
	VPERM2F128 $0x20, Y6, Y4, Y0; \
	VPERM2F128 $0x20, Y7, Y5, Y1; \
	VPERM2F128 $0x31, Y6, Y4, Y2; \
	VPERM2F128 $0x31, Y7, Y5, Y3; \
	VMOVUPD    Y0, (to);          \
	VMOVUPD    Y1, (to)(R10*1);   \
	VMOVUPD    Y2, (to)(R10*2);   \
	VMOVUPD    Y3, (to)(R11*1);   \
	LEAQ       (to)(R10*4), to;   \
	ADDQ       $32, from

// It takes the first four and the last four of width rows, which may overlap, and a multiple of four columns.
//
// func packAlongAVX2(dst, src []float64, stride int, means []float64, width int)
TEXT ·packAlongAVX2(SB), NOSPLIT, $0-88
	MOVQ  dst_base+0(FP), DI
	MOVQ  src_base+24(FP), SI
	MOVQ  stride+48(FP), DX
	MOVQ  means_base+56(FP), BX
	MOVQ  means_len+64(FP), CX
	MOVQ  width+80(FP), R10
	SHLQ  $3, DX
	LEAQ  (DX)(DX*2), R8
	LEAQ  -4(R10), R9
	LEAQ  (DI)(R9*8), R12
	IMULQ DX, R9
	ADDQ  SI, R9
	SHLQ  $3, R10
	LEAQ  (R10)(R10*2), R11
	SHRQ  $2, CX
	JZ    done

four:
	VMOVUPD (BX), Y8
	TRANSPOSE(SI, DI)
	TRANSPOSE(R9, R12)
	ADDQ    $32, BX
	DECQ    CX
	JNZ     four

done:
	VZEROUPPER
	RET
