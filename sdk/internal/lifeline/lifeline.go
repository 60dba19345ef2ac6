// Package lifeline ends a plugin when its runner dies, however that happens.
package lifeline

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Watch waits, in the background, for the end of standard input: a pipe that
// only the runner holds open. It then removes the run's folders and exits.
// It does nothing in a process that the runner did not start.
func Watch() {
	scratch, sockets := os.Getenv(wire.ScratchVariable), os.Getenv(wire.SocketsVariable)
	if scratch == "" || sockets == "" {
		return
	}
	// Printing to a dead runner must not end the process before it tidies up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	pipe := os.Stdin
	go func() {
		_, _ = io.Copy(io.Discard, pipe)
		// A dying process may close its pipe a moment before its locks.
		deadline := time.Now().Add(time.Second)
		for _, folder := range []string{scratch, sockets} {
			for wire.RemoveAbandoned(folder) && time.Now().Before(deadline) {
				time.Sleep(5 * time.Millisecond)
			}
		}
		killOwnGroup()
		os.Exit(1)
	}()
}
