package table

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestWordwiseReadingAgreesWithTheStandardLibrary(t *testing.T) {
	const alphabet = "0123456789012345678901234567890123456789.....,,,-/: \"\t\xc2e"
	random, split, parsed := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 50_000 {
		text := make([]byte, 24)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		line, cell := text[:random.IntN(25)], text[:random.IntN(10)]
		if cells, plain := splitPlain(nil, line, ','); plain == bytes.ContainsAny(line, " \"\t\xc2") {
			t.Fatalf("%q counts as plain: %t", line, plain)
		} else if plain {
			if split++; !slices.EqualFunc(cells, bytes.Split(line, []byte(",")), bytes.Equal) {
				t.Fatalf("%q gives %q", line, cells)
			}
		}
		if got, ok := parseShort(cell, '.', 0); ok {
			if want, err := strconv.ParseFloat(string(cell), 64); err != nil || got != want {
				t.Fatalf("%q gives %v", cell, got)
			}
			parsed++
		}
	}
	if min(split, parsed) < 5000 {
		t.Errorf("only %d lines and %d cells took the short way", split, parsed)
	}
}
