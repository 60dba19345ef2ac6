// Package kernel holds the single-threaded inner loops of package numeric.
//
// Each loop has a portable form, named ...Go, and may have one in assembly that
// does the same arithmetic in the same order, so both give the same bits.
// dispatch_amd64.go chooses between them; another architecture needs a file
// like it and its own assembly, and nothing else.
//
// Assembly checks no bounds, so the exported functions do. Products that must
// round before they are added are wrapped in float64(), which stops the
// compiler from fusing the two.
package kernel
