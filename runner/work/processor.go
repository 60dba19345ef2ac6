package work

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Architecture names all that a result's bits depend on in a processor. Our own kernels give the
// same bits on any, but on x86-64 Go's exponential function rounds differently without FMA.
func Architecture() string {
	if runtime.GOARCH == "amd64" && (!cpu.X86.HasFMA || !cpu.X86.HasAVX) {
		return "amd64 without FMA"
	}
	return runtime.GOARCH
}
