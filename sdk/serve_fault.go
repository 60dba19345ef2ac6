package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// failure marks an error that the estimator itself returned. Any other error
// while serving is a fault, which ends the batch.
type failure struct{ error }

// caught is a fault that must not pass for the estimator's own error on its way to the outer guard.
type caught struct{ *wire.Fault }

func (c caught) Error() string { return c.Message }

// splitFailure turns a failure into its message and passes other errors on.
// A time-out is never a failure, as the runner would cache it.
func splitFailure(err error) (message string, fault error) {
	f, ok := errors.AsType[failure](err)
	if fault, found := errors.AsType[caught](f.error); found {
		return "", fault
	}
	if !ok || errors.Is(f.error, context.Canceled) || errors.Is(f.error, context.DeadlineExceeded) {
		return "", err
	}
	return cmp.Or(validText(f.Error()), "the estimator gave no reason"), nil
}

// validText makes a string fit for protobuf, which refuses bad UTF-8.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// guard runs an author's code, turning an error or a panic into a fault.
func guard(run func() error) (fault *wire.Fault) {
	// A write to a mapped input would otherwise end the whole process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if _, ok := cause.(interface{ Addr() uintptr }); ok {
			cause = "bad memory access; input matrices are read-only, and valid only until the task ends"
		}
		fault = &wire.Fault{
			Message: validText(fmt.Sprintf("it panicked%s: %v", panicPlace(), cause)),
			Trace:   validText(string(debug.Stack())),
		}
	}()
	err := run()
	if inner, ok := errors.AsType[caught](err); ok {
		return inner.Fault
	} else if err != nil {
		return &wire.Fault{Message: validText(err.Error())}
	}
	return nil
}

// libraries panic on behalf of their callers.
var libraries = []string{"runtime.", "internal/", "gonum.org/", "github.com/ccaflow/ccaflow/sdk.Params.", "github.com/ccaflow/ccaflow/sdk/numeric."}

// panicPlace names the line to blame. The deferred function must call it directly.
func panicPlace() string {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !slices.ContainsFunc(libraries, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			return fmt.Sprintf(" in %s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
	return ""
}
