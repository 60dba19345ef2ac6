// Package console writes logs and progress to standard error.
package console

import (
	"io"

	"github.com/rs/zerolog"
)

// Options choose how much is said, and in which form.
type Options struct{ JSON, Verbose, Quiet bool }

// Console is a log and the progress bars below it.
type Console struct{ Log zerolog.Logger }

// New returns a console that writes to stderr.
func New(stderr io.Writer, opts Options) *Console {
	return &Console{Log: zerolog.New(zerolog.SyncWriter(stderr))}
}

// Close removes any bars that are left.
func (c *Console) Close() {}

// Bar follows one step's fits.
type Bar struct{}

// Start begins to follow a step.
func (c *Console) Start(step string) *Bar { return &Bar{} }

// Expect adds to the total.
func (b *Bar) Expect(fits int) {}

// Done counts fits that were computed.
func (b *Bar) Done(fits int) {}

// Reused counts fits that came from the cache.
func (b *Bar) Reused(fits int) {}

// Finish removes the bar.
func (b *Bar) Finish() {}
