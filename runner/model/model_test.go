package model

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"
	"testing"
)

func sample(t testing.TB) []byte {
	t.Helper()
	m := Model{Family: "linear", Estimator: "CCA", State: []byte("state"), Views: []View{{Name: "a"}, {Name: "b"}}}
	file, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestEveryDamageIsRefused(t *testing.T) {
	file := sample(t)
	if m, err := Decode(file); err != nil || !bytes.Equal(m.State, []byte("state")) {
		t.Fatalf("the whole file gives %v, %v", m, err)
	}
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, file[:i]} {
			if _, err := Decode(damaged); err == nil {
				t.Errorf("damage at byte %d passed", i)
			}
		}
	}
}

func TestNewerFormatAsksForNewerProgram(t *testing.T) {
	file := sample(t)
	file = file[:len(file)-sha256.Size]
	file[header-1]++
	sum := sha256.Sum256(file)
	if _, err := Decode(append(file, sum[:]...)); err == nil || !strings.Contains(err.Error(), "use a newer ccaflow") {
		t.Errorf("got %v", err)
	}
}
