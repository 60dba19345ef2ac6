package workflow

import (
	"fmt"
	"slices"
)

// reporter adds problems about one subject to a list that its copies share.
type reporter struct {
	file, subject string
	// written is as in [Problem].
	written  string
	problems *Problems
	// met counts the problems, even those that were left out as repeats.
	met *int
	// copies stand in for the files that a workflow names.
	copies map[string]string
	// paths gathers those files, by where they are named.
	paths map[place]string
}

func newReporter(file string, copies map[string]string) reporter {
	return reporter{file: file, problems: new(Problems), met: new(int), copies: copies, paths: map[place]string{}}
}

// stop is the panic that ends a load when there is no use in going on.
type stop struct{}

func (r reporter) about(kind, name string) reporter {
	r.subject = fmt.Sprintf("%s %q", kind, name)
	return r
}

func (r reporter) problem(at *node, err error) Problem {
	p := Problem{File: r.file, Subject: r.subject, Err: err, written: r.written}
	if at != nil {
		p.Line, p.Column = at.line, at.column
	}
	return p
}

func (r reporter) errorf(at *node, format string, args ...any) {
	*r.met++
	p := r.problem(at, fmt.Errorf(format, args...))
	if slices.ContainsFunc(*r.problems, p.repeats) {
		return
	}
	if len(*r.problems) == maxProblems {
		*r.problems = append(*r.problems, r.problem(at, fmt.Errorf("stopped after %d problems", maxProblems)))
		panic(stop{})
	}
	*r.problems = append(*r.problems, p)
}

func (r reporter) fatalf(at *node, format string, args ...any) {
	r.errorf(at, format, args...)
	panic(stop{})
}

// mark returns a function that reports whether no problem has been added since.
// Checks that build on others use it to hold back follow-on messages.
func (r reporter) mark() (clean func() bool) {
	before := *r.met
	return func() bool { return *r.met == before }
}

// found returns the problems in order, without the repeats that aliases cause.
func (r reporter) found() Problems {
	seen := map[string]bool{}
	return slices.DeleteFunc(r.problems.Sorted(), func(p Problem) bool {
		repeat := seen[p.Error()]
		seen[p.Error()] = true
		return repeat
	})
}

// origin is where a step or data set was written.
type origin struct {
	reporter
	entry
}

func (o origin) problemAt(path string, err error) Problem {
	if o.key == nil {
		return o.problem(nil, err)
	}
	return o.problem(o.locate(path), err)
}

// Problem reports a mistake that shows only once the data is read. The key is a
// dotted path inside the step, such as "cv.folds" or "ops.2", and the problem
// lies at as much of that path as was written.
func (s *Step) Problem(key string, err error) Problem { return s.origin.problemAt(key, err) }

// Problem is like [Step.Problem], for a key such as "views.gene" or "blocks".
func (d *Data) Problem(key string, err error) Problem { return d.origin.problemAt(key, err) }
