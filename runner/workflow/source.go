package workflow

import (
	"strings"

	"github.com/ccaflow/ccaflow/runner/table"
)

// ParseSource reads a table as a command line names it: a path, or a workflow's
// map such as {path: a.xlsx, sheet: plasma}. flag stands for the file in messages.
func ParseSource(flag, text string) (source table.Source, err error) {
	l := loader{reporter: newReporter(flag, nil)}
	err = l.collect(func() {
		value := &node{kind: scalarNode, text: text}
		if strings.HasPrefix(text, "{") {
			value = l.parse([]byte(text))
		}
		source = l.readSource(entry{&node{text: flag}, value})
	})
	return source, err
}
