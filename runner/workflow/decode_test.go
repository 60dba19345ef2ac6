package workflow

import (
	"errors"
	"reflect"
	"testing"
)

type options struct {
	Share   *float64 `key:"share" default:"0.5" above:"0" max:"1"`
	Either  []any    `key:"either"`
	Untyped string
}

func (o options) Check() error {
	if len(o.Either) == 1 {
		return errors.New("either needs company")
	}
	return nil
}

func decodeOptions(text string) (options, string) {
	r := newReporter("f", nil)
	root := r.parse([]byte(text))
	var o options
	r.decodeShort(entry{root, root}, &o)
	return o, r.found().Error()
}

func TestDecodeTaggedStruct(t *testing.T) {
	got, problems := decodeOptions(`either: [1, 1.5, true, no, "2"]`)
	Equal(t, problems, "")
	Equal(t, got, options{Share: new(0.5), Either: []any{1, 1.5, true, "no", "2"}})

	for text, want := range map[string]string{
		"1":                     "",
		"0":                     "f:1:1: share must be above 0 and at most 1, not 0",
		"either: 1":             "f:1:1: either needs company",
		"{either: 1, share: 2}": "f:1:20: share must be above 0 and at most 1, not 2",
		"Untyped: a":            `f:1:1: unknown key "Untyped"; choose from share, either`,
	} {
		_, problems := decodeOptions(text)
		Equal(t, problems, want)
	}
}

// Equal also serves the tests outside the package.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
