package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Key is the hash of a computation: of everything that can change its result.
type Key [sha256.Size]byte

// String returns the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Digest is the SHA-256 of some content.
type Digest [sha256.Size]byte

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Line is one labelled fact about a computation.
type Line struct{ Label, Value string }

// Description says what a computation depends on. Hashing it gives the key,
// and comparing two explains a miss. The order of its lines matters.
type Description []Line

// With returns a copy of d with one more line. The value is printed by
// fmt.Sprint, so quote the elements of a list of free text yourself.
func (d Description) With(label string, value any) Description {
	return append(slices.Clip(d), Line{label, fmt.Sprint(value)})
}

// Key hashes the printed form of d.
func (d Description) Key() Key { return sha256.Sum256(d.text()) }

// String prints each line as `"label" "value"`, quoted as ASCII Go strings.
func (d Description) String() string { return string(d.text()) }

// MarshalText returns the same form as String.
func (d Description) MarshalText() ([]byte, error) { return d.text(), nil }

// text quotes to ASCII so that keys do not depend on Go's Unicode tables.
func (d Description) text() []byte {
	var text []byte
	for _, line := range d {
		text = append(strconv.AppendQuoteToASCII(text, line.Label), ' ')
		text = append(strconv.AppendQuoteToASCII(text, line.Value), '\n')
	}
	return text
}

// UnmarshalText reads what MarshalText wrote.
func (d *Description) UnmarshalText(text []byte) error {
	var lines Description
	for row := range strings.Lines(string(text)) {
		var line Line
		if _, err := fmt.Sscanf(row, "%q %q\n", &line.Label, &line.Value); err != nil {
			return fmt.Errorf("line %d of a description is not a quoted label and value: %w", len(lines)+1, err)
		}
		lines = append(lines, line)
	}
	*d = lines
	return nil
}

// Changes lists the labels whose value differs from old or that are new, in
// the order of d, and then those that went, in the order of old. If the same
// lines only changed places, it lists the ones that moved, so the result is
// empty only when the two keys are equal.
func (d Description) Changes(old Description) []string {
	now, before := d.valuesByLabel(), old.valuesByLabel()
	var labels []string
	listed := map[string]bool{}
	list := func(label string) {
		if !listed[label] {
			listed[label] = true
			labels = append(labels, label)
		}
	}
	for _, line := range slices.Concat(d, old) {
		if !slices.Equal(now[line.Label], before[line.Label]) {
			list(line.Label)
		}
	}
	if len(labels) == 0 {
		for i, line := range d {
			if line != old[i] {
				list(line.Label)
			}
		}
	}
	return labels
}

func (d Description) valuesByLabel() map[string][]string {
	values := make(map[string][]string, len(d))
	for _, line := range d {
		values[line.Label] = append(values[line.Label], line.Value)
	}
	return values
}
