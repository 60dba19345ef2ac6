package model

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
)

func sample(t testing.TB) []byte {
	t.Helper()
	recipe := prep.Recipe{&prep.Impute{}, &prep.Log1p{}, &prep.RankNormal{}, &prep.Standardize{}, &prep.DropConstant{}, &prep.PCA{Components: 1}}
	learnt, _, err := recipe.Learn(mat.NewDense(3, 2, []float64{1, 2, 4, 3, 9, 1}), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	m := Model{Family: "linear", Estimator: "CCA", State: []byte("state"), Views: []SavedView{{Name: "a", Features: []string{"x"}}, {Name: "b", Features: []string{"x", "y"}, Recipe: learnt}}}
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

// The checksum would stop every mutation, so the fuzzer works behind it.
func FuzzModelFile(f *testing.F) {
	file := sample(f)
	f.Add(file[header : len(file)-sha256.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := decodeBody(body)
		if err != nil {
			return
		}
		for _, view := range m.Views {
			out, err := view.Recipe.Apply(mat.NewDense(2, len(view.Features), nil), nil)
			if err == nil && matrix.Dense(out).RawMatrix().Cols != len(view.Recipe.Names(view.Features)) {
				t.Errorf("view %q has other columns than names", view.Name)
			}
		}
	})
}
