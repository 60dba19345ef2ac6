//go:build !unix

package host

import (
	"math"
	"os"
	"os/exec"
)

// Windows has neither socket files nor process groups to look after.

const maxSocketFolder = math.MaxInt

func ownGroup(*exec.Cmd) {}

func killGroup(*os.Process) {}
