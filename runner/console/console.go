// Package console writes logs and progress to standard error.
package console

import (
	"io"
	"os"
	"sync"

	"github.com/rs/zerolog"
	"github.com/vbauerster/mpb/v8"
	"golang.org/x/term"
)

// Options choose how much is said, and in which form.
type Options struct {
	// JSON writes one object per line, and no bars.
	JSON bool
	// Verbose adds debug messages. Quiet leaves only warnings and errors, and wins.
	Verbose, Quiet bool
}

// Console is a log and the progress bars below it. It is safe for concurrent use.
type Console struct {
	// Log shows a field named "step" as a prefix.
	Log zerolog.Logger

	stderr    io.Writer
	format    func(out io.Writer, event []byte) error
	drawsBars bool

	mu      sync.Mutex
	running map[*Bar]struct{}
	// screen exists only while bars show, so that a short run never waits for a redraw.
	screen *mpb.Progress
	shown  int
}

// New returns a console that writes to stderr.
func New(stderr io.Writer, opts Options) *Console {
	file, ok := stderr.(*os.File)
	return newConsole(stderr, opts, ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb")
}

func newConsole(stderr io.Writer, opts Options, terminal bool) *Console {
	c := &Console{
		stderr:    stderr,
		format:    readable(terminal && os.Getenv("NO_COLOR") == ""),
		drawsBars: terminal && !opts.JSON && !opts.Quiet,
		running:   map[*Bar]struct{}{},
	}
	c.Log = zerolog.New(sink{c}).Level(opts.level())
	if opts.JSON {
		c.format = jsonLine
		c.Log = c.Log.With().Timestamp().Logger()
	}
	return c
}

func (o Options) level() zerolog.Level {
	switch {
	case o.Quiet:
		return zerolog.WarnLevel
	case o.Verbose:
		return zerolog.DebugLevel
	}
	return zerolog.InfoLevel
}

// Close removes any bars that are left. The log still works afterwards.
func (c *Console) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for bar := range c.running {
		c.remove(bar)
	}
}

// sink takes zerolog's events and prints them above the bars.
type sink struct{ *Console }

func (s sink) Write(event []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A screen that failed to draw takes no more lines.
	if s.screen != nil && s.format(s.screen, event) == nil {
		return len(event), nil
	}
	return len(event), s.format(s.stderr, event)
}
