#include "go_asm.h"
#include "textflag.h"

// Y0-Y11 hold the sums, Y12-Y13 a term of B, Y14 one of A, Y15 its mean.
// SI walks A, whose other lines lie R8-R12 entries on; DI walks B; R13 the means.

#define LINE(at, left, right) \
	VBROADCASTSD at, Y14;        \
	VFMADD231PD  Y12, Y14, left; \
	VFMADD231PD  Y13, Y14, right

#define CENTRED_LINE(at, left, right) \
	VBROADCASTSD at, Y14;        \
	VSUBPD       Y15, Y14, Y14;  \
	VFMADD231PD  Y12, Y14, left; \
	VFMADD231PD  Y13, Y14, right

#define LEFT(at, left, right) \
	VBROADCASTSD at, Y14; \
	VFMADD231PD  Y12, Y14, left

#define CENTRED_LEFT(at, left, right) \
	VBROADCASTSD at, Y14;       \
	VSUBPD       Y15, Y14, Y14; \
	VFMADD231PD  Y12, Y14, left

// Where B is read in place, the prefetch serves the tile after next.
#define LOAD_B \
	VMOVUPD    (DI), Y12;   \
	VMOVUPD    32(DI), Y13; \
	PREFETCHT0 184(DI)

#define TERM(line) \
	line((SI), Y0, Y1);          \
	line((SI)(R8*8), Y2, Y3);    \
	line((SI)(R9*8), Y4, Y5);    \
	line((SI)(R10*8), Y6, Y7);   \
	line((SI)(R11*8), Y8, Y9);   \
	line((SI)(R12*8), Y10, Y11); \
	ADDQ BX, SI;                 \
	ADDQ DX, DI;                 \
	DECQ CX

// Every eighth term fetches a cache line of each of the next tile's lines of A.
// Read in place they are too short for the processor's own prefetcher.
#define FETCH_A \
	TESTB      $7, CX;                \
	JNZ        9(PC);                 \
	MOVQ       tile_aNext(AX), R14;   \
	LEAQ       (SI)(R14*8), R14;      \
	PREFETCHT0 (R14);                 \
	PREFETCHT0 (R14)(R8*8);           \
	PREFETCHT0 (R14)(R9*8);           \
	PREFETCHT0 (R14)(R10*8);          \
	PREFETCHT0 (R14)(R11*8);          \
	PREFETCHT0 (R14)(R12*8)

#define START_ROW(left, right) \
	VXORPD     left, left, left;    \
	VXORPD     right, right, right; \
	PREFETCHT0 (SI);                \
	PREFETCHT0 56(SI);              \
	LEAQ       (SI)(DX*8), SI

#define ADD_ROW(left, right) \
	VMULPD  Y15, left, left;      \
	VMULPD  Y15, right, right;    \
	VADDPD  (DI), left, left;     \
	VADDPD  32(DI), right, right; \
	STORE_ROW(left, right)

#define STORE_ROW(left, right) \
	VMOVUPD left, (DI);    \
	VMOVUPD right, 32(DI); \
	LEAQ    (DI)(DX*8), DI

#define EACH_ROW(do) \
	do(Y0, Y1); do(Y2, Y3); do(Y4, Y5); do(Y6, Y7); do(Y8, Y9); do(Y10, Y11)

// func multiplyTileAVX2(t *tile)
TEXT ·multiplyTileAVX2(SB), NOSPLIT, $0-8
	MOVQ    t+0(FP), AX
	MOVQ    tile_c(AX), SI
	MOVQ    tile_cStep(AX), DX
	TESTQ   SI, SI
	CMOVQEQ AX, SI             // prefetching from nil would walk the page tables
	CMOVQEQ tile_c(AX), DX
	EACH_ROW(START_ROW)

	MOVQ  tile_depth(AX), CX
	MOVQ  tile_a(AX), SI
	MOVQ  tile_b(AX), DI
	MOVQ  tile_aStep(AX), BX
	MOVQ  tile_bStep(AX), DX
	SHLQ  $3, BX
	SHLQ  $3, DX
	MOVQ  (tile_aRows+8)(AX), R8
	MOVQ  (tile_aRows+16)(AX), R9
	MOVQ  (tile_aRows+24)(AX), R10
	MOVQ  (tile_aRows+32)(AX), R11
	MOVQ  (tile_aRows+40)(AX), R12
	MOVQ  tile_aMeans(AX), R13
	TESTQ R13, R13
	JNZ   chooseCentreA
	CMPB  tile_narrow(AX), $0
	JNE   narrow
	MOVQ  tile_bMeans(AX), R13
	TESTQ R13, R13
	JNZ   centreB
	PCALIGN $64

plain:
	LOAD_B
	TERM(LINE)
	JNZ plain
	JMP finish
	PCALIGN $64

narrow:
	VMOVUPD (DI), Y12
	TERM(LEFT)
	JNZ     narrow
	JMP     finish
	PCALIGN $64

narrowCentreA:
	FETCH_A
	VMOVUPD      (DI), Y12
	VBROADCASTSD (R13), Y15
	ADDQ         $8, R13
	TERM(CENTRED_LEFT)
	JNZ          narrowCentreA
	JMP          finish

chooseCentreA:
	CMPB    tile_narrow(AX), $0
	JNE     narrowCentreA
	PCALIGN $64

centreA:
	FETCH_A
	VMOVUPD      (DI), Y12
	VMOVUPD      32(DI), Y13
	VBROADCASTSD (R13), Y15
	ADDQ         $8, R13
	TERM(CENTRED_LINE)
	JNZ          centreA
	JMP          finish
	PCALIGN      $64

centreB:
	LOAD_B
	VSUBPD (R13), Y12, Y12
	VSUBPD 32(R13), Y13, Y13
	TERM(LINE)
	JNZ    centreB

finish:
	MOVQ         tile_c(AX), DI
	TESTQ        DI, DI
	JZ           keep
	MOVQ         tile_cStep(AX), DX
	VBROADCASTSD tile_alpha(AX), Y15
	EACH_ROW(ADD_ROW)
	VZEROUPPER
	RET

keep:
	LEAQ tile_sums(AX), DI
	MOVQ $const_tileCols, DX
	EACH_ROW(STORE_ROW)
	VZEROUPPER
	RET
