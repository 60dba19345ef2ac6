package host

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// exitGrace is how long a broken call waits to learn whether the process died.
const exitGrace = 500 * time.Millisecond

// lackOfMemory matches how Go, Python, C++ and R say so.
var lackOfMemory = regexp.MustCompile(`(?i)out of memory|cannot allocate (memory|vector)|MemoryError|bad_alloc`)

// faultError blames a plugin.
type faultError struct {
	plugin, problem string
	output          []string
	crashed         bool
	// starved, if set, says how the plugin died for lack of memory, which is no fault of its own.
	starved string
}

func (e *faultError) Error() string {
	if e.starved != "" {
		return fmt.Sprintf("plugin %q %s; try fewer --jobs, a lower --memory so that less runs at once, or a machine with more", e.plugin, e.starved)
	}
	message := fmt.Sprintf("plugin %q is at fault: %s", e.plugin, e.problem)
	if len(e.output) > 0 {
		message += "\nits last output:\n  " + strings.Join(e.output, "\n  ")
	}
	return message
}

func (p *process) fault(format string, args ...any) *faultError {
	return &faultError{plugin: p.family.Name, problem: fmt.Sprintf(format, args...), output: p.output.tail()}
}

// crash is a fault that is worth one retry.
func (p *process) crash(format string, args ...any) *faultError {
	fault := p.fault(format, args...)
	fault.crashed = true
	return fault
}

// reportedFault explains a fault that the plugin itself reported.
func (p *process) reportedFault(estimator string, fault *wire.Fault) error {
	if fault.Trace != "" {
		p.log.Debug().Msg(fault.Trace)
	}
	reported := p.fault("%s: %s", estimator, fault.Message)
	if lackOfMemory.MatchString(fault.Message) {
		reported.starved = "ran out of memory in " + reported.problem
	}
	return reported
}

// broken explains an error from gRPC.
func (p *process) broken(ctx context.Context, err error) error {
	if status.Code(err) == codes.Aborted {
		return interrupted(p.family, catalog.ErrChanged)
	}
	select {
	case <-ctx.Done():
	case <-p.alive.Done():
	case <-time.After(exitGrace):
	}
	if ctx.Err() != nil {
		return interrupted(p.family, ctx.Err())
	}
	if p.alive.Err() == nil && status.Code(err) != codes.Unavailable {
		return p.fault("%s", status.Convert(err).Message())
	}
	p.log.Debug().Err(err).Msg("lost the connection")
	killed := p.alive.Err() != nil && p.child.wasKilled() // Before our own kill, which looks the same.
	p.stop()
	how := "its connection broke"
	select {
	case <-p.child.exited:
		how = p.child.cmd.ProcessState.String()
	default:
	}
	fault := p.crash("it crashed (%s)", how)
	switch {
	case slices.ContainsFunc(fault.output, lackOfMemory.MatchString):
		fault.starved = "ran out of memory"
	case killed:
		fault.starved = "was killed, as the system does when memory runs out"
	}
	return fault
}

func interrupted(family *catalog.Family, cause error) error {
	return fmt.Errorf("plugin %q was interrupted: %w", family.Name, cause)
}
