package resample

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func testSizes(folds []Fold) (sizes []int) {
	for _, fold := range folds {
		sizes = append(sizes, len(fold.Test))
	}
	return sizes
}

func TestFoldsInFileOrder(t *testing.T) {
	folds, err := Splitter{Folds: 3}.Split(11)
	if err != nil || !slices.Equal(testSizes(folds), []int{4, 4, 3}) || !slices.Equal(folds[1].Test, []int{4, 5, 6, 7}) {
		t.Errorf("got %v, %v", folds, err)
	}
}

func TestFoldsPartitionRowsAndKeepGroupsWhole(t *testing.T) {
	for seed := range 50 {
		random := numeric.NewRand(0, "test", seed)
		n := 60 + random.IntN(60)
		s := Splitter{Folds: 2 + random.IntN(4), Shuffle: true, Seed: uint64(seed)}
		groups := lists.Range(n)
		if seed%2 == 0 {
			for i := range groups {
				groups[i] = random.IntN(15)
			}
			s.Groups = groups
		}
		folds, err := s.Split(n)
		if err != nil {
			t.Fatal(err)
		}
		var tested []int
		for _, fold := range folds {
			tested = append(tested, fold.Test...)
			for _, row := range fold.Test {
				if slices.ContainsFunc(fold.Train, func(other int) bool { return groups[other] == groups[row] }) {
					t.Fatalf("seed %d: row %d has its group on both sides", seed, row)
				}
			}
			if len(fold.Train)+len(fold.Test) != n {
				t.Fatalf("seed %d: a fold loses rows", seed)
			}
		}
		if slices.IsSorted(tested) || !slices.Equal(slices.Sorted(slices.Values(tested)), lists.Range(n)) {
			t.Fatalf("seed %d: the test rows are %v", seed, tested)
		}
	}
}

func TestLargestGroupGoesToTheEmptiestFold(t *testing.T) {
	groups := slices.Concat(slices.Repeat([]int{0}, 2), slices.Repeat([]int{1}, 5), slices.Repeat([]int{2}, 3), slices.Repeat([]int{3}, 4))
	folds, err := Splitter{Folds: 2, Groups: groups}.Split(len(groups))
	if err != nil || !slices.Equal(folds[0].Test, lists.Range(7)) {
		t.Errorf("got %v, %v", folds, err)
	}
}

func TestImpossibleFolds(t *testing.T) {
	for want, s := range map[string]Splitter{
		"use at most 4 folds": {Folds: 5},
		"there are 2":         {Folds: 3, Groups: []int{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}},
		"would have 2 rows":   {Folds: 2, Groups: []int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1}},
	} {
		if _, err := s.Split(12); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPValues(t *testing.T) {
	null := []float64{0.1, 0.5 - 1e-13, 0.7, math.Inf(1)}
	if a, b := PValueAmong(null, 0.5), PValueAmongSorted(null, 0.5); a != 0.8 || b != 0.8 {
		t.Errorf("a tie to rounding must count: got %v and %v", a, b)
	}
	if got := PValueAmong([]float64{0.1, math.NaN(), 0.2}, 0.9); got != 0.5 {
		t.Errorf("a failed refit must count: got %v", got)
	}
}

func TestProcrustesWithReflection(t *testing.T) {
	reference := mat.NewDense(6, 3, []float64{0, .3, -.27, -.89, -.45, -.99, .06, 1.34, -.49, -.62, .49, .36, .11, -.93, -.03, .7, -1.34, -.46})
	target := mat.NewDense(6, 3, []float64{-.05, -.22, -.33, -1.19, .53, -.86, .05, -1.05, -.91, -.53, -.55, .21, 0, .92, .22, .39, 1.5, -.01})
	// From scipy.linalg.orthogonal_procrustes, to nine decimals.
	want := mat.NewDense(3, 3, []float64{
		0.982530391, 0.125206674, 0.137685581,
		0.161654883, -0.940749742, -0.298089954,
		-0.092204823, -0.315139986, 0.944555483,
	})
	got, err := Procrustes(reference, target)
	if err != nil || !mat.EqualApprox(got, want, 1e-8) || mat.Det(got) > 0 {
		t.Errorf("got %v, %v", got, err)
	}
}
