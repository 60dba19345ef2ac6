package cache

import (
	"crypto/sha256"
	"slices"
	"testing"
	"testing/quick"
)

func TestKeyHashesThePrintedForm(t *testing.T) {
	d := Description{}.With("seed", 7).With("view é", "a\nb")
	const want = `"seed" "7"` + "\n" + `"view \u00e9" "a\nb"` + "\n"
	if d.String() != want || d.Key() != sha256.Sum256([]byte(want)) {
		t.Errorf("got %q with key %v, want %q and its hash", d, d.Key(), want)
	}
}

// A form that can be read back is unambiguous.
func TestDescriptionRoundTrips(t *testing.T) {
	roundTrips := func(label, value []byte) bool {
		d := Description{{string(label), string(value)}, {"", ""}, {`a" "b`, "\n\\"}}
		text, _ := d.MarshalText()
		var back Description
		return back.UnmarshalText(text) == nil && slices.Equal(d, back)
	}
	if err := quick.Check(roundTrips, &quick.Config{Rand: seeded(1)}); err != nil {
		t.Error(err)
	}
	if new(Description).UnmarshalText([]byte("seed 7\n")) == nil {
		t.Error("unquoted text was accepted")
	}
}

func TestWithDoesNotAlias(t *testing.T) {
	base := make(Description, 1, 4)
	first := base.With("fold", 1)
	base.With("fold", 2)[0].Label = "edited"
	if first[1].Value != "1" || base[0].Label != "" {
		t.Errorf("descriptions share memory: %v, %v", base, first)
	}
}

func TestChanges(t *testing.T) {
	old := Description{{"a", "1"}, {"b", "2"}, {"c", "3"}}
	for name, test := range map[string]struct {
		now  Description
		want []string
	}{
		"same":               {old, nil},
		"changed, new, gone": {Description{{"new", ""}, {"b", "2"}, {"c", "4"}}, []string{"new", "c", "a"}},
		"repeated":           {old.With("b", 2), []string{"b"}},
		"moved":              {Description{{"b", "2"}, {"a", "1"}, {"c", "3"}}, []string{"b", "a"}},
	} {
		if got := test.now.Changes(old); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
