package workflow

import (
	"strings"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/table"
)

// ParseSource reads a table as a command line names it: a path, or a workflow's
// map such as {path: a.xlsx, sheet: plasma}. flag stands for the file in messages.
func ParseSource(flag, text string) (source table.Source, err error) {
	err = parseFlag(flag, text, func(r reporter, e entry) { source = r.readSource(e) })
	return source, err
}

// ParseView is [ParseSource] for a view, which may also be made from columns of the samples.
func ParseView(flag, name, text string) (view dataset.ViewSpec, err error) {
	err = parseFlag(flag, text, func(r reporter, e entry) { view = r.readView(nil, e) })
	view.Name = name
	return view, err
}

// ParseOutcome reads a flag's column of samples, or an outcome's keys as a workflow has them.
func ParseOutcome(flag, text string) (*Outcome, error) {
	outcome := &Outcome{}
	err := parseFlag(flag, text, func(r reporter, e entry) { r.decodeShort(e, outcome) })
	if err != nil {
		return nil, err
	}
	return outcome, outcome.Check()
}

func parseFlag(flag, text string, read func(reporter, entry)) error {
	l := loader{reporter: newReporter(flag, nil)}
	return l.collect(func() {
		value := &node{kind: scalarNode, text: text}
		if strings.HasPrefix(text, "{") {
			value = l.parse([]byte(text))
		}
		read(l.reporter, entry{&node{text: flag}, value})
	})
}
