//go:build unix

package lifeline

import (
	"os"
	"syscall"
)

// killOwnGroup ends this process with any that it started. A process that
// leads no group has none with its id, so nothing happens.
func killOwnGroup() { _ = syscall.Kill(-os.Getpid(), syscall.SIGKILL) }
