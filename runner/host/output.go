package host

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rs/zerolog"
)

const (
	tailLines = 10
	lineBytes = 500
)

// The parts of what the Go runtime prints as a program dies.
var (
	fatalLine = regexp.MustCompile(`^(panic: |fatal error: |SIG[A-Z]+: )`)
	dumpStart = regexp.MustCompile(`^(goroutine \d+ |runtime stack:)`)
	dumpPlace = regexp.MustCompile(`^\t(?:.*/)?([^/]+)/([^/]+\.go:\d+)`)
)

// output logs all that a plugin prints, and keeps the end for error messages.
// Of a Go stack dump it keeps only the place of the crash.
type output struct {
	log zerolog.Logger

	mu                      sync.Mutex
	partial                 []byte
	lines                   []string
	dying, dumping, located bool
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(data) {
		o.partial = append(o.partial, piece[:min(len(piece), lineBytes-len(o.partial))]...)
		if piece[len(piece)-1] == '\n' {
			o.endLine()
		}
	}
	return len(data), nil
}

func (o *output) endLine() {
	line := strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, string(o.partial))
	o.partial = o.partial[:0]
	if line == "" {
		return
	}
	o.log.Debug().Msg(line)
	o.dying = o.dying || fatalLine.MatchString(line)
	o.dumping = o.dumping || o.dying && dumpStart.MatchString(line)
	if o.dumping {
		place := dumpPlace.FindStringSubmatch(line)
		if o.located || place == nil || place[1] == "runtime" {
			return
		}
		o.located = true
		line = "at " + place[2]
	}
	o.lines = append(o.lines, line)
	if len(o.lines) > tailLines {
		o.lines = slices.Delete(o.lines, 0, 1)
	}
}

func (o *output) tail() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endLine()
	return slices.Clone(o.lines)
}
