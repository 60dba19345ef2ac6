// MASKS sets Y14 and Y15 to select the first n of eight lanes. It overwrites AX.
#define MASKS(n) \
	LEAQ    ·laneMasks+64(SB), AX; \
	NEGQ    n;                     \
	VMOVDQU (AX)(n*8), Y14;        \
	VMOVDQU 32(AX)(n*8), Y15;      \
	NEGQ    n

// LOAD reads the selected lanes, touching no memory beyond them, and zeroes the rest.
#define LOAD(from, left, right) \
	VMASKMOVPD (from), Y14, left; \
	VMASKMOVPD 32(from), Y15, right
