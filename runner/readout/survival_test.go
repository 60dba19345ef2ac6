package readout

import (
	"math"
	"testing"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Times and risks are small whole numbers, so that both tie often. The rows are taken from more, which must play no part.
func TestSurvivalAgreesWithNaiveLoops(t *testing.T) {
	random := numeric.NewRand(1, "survival", 0)
	for range 300 {
		n := 1 + random.IntN(25)
		all := &Target{Survival: &Survival{}}
		for range n + 5 {
			all.Values = append(all.Values, float64(random.IntN(6)))
			all.Events = append(all.Events, random.IntN(2))
		}
		s := all.Take(random.Perm(n + 5)[:n])
		risks := lists.Map(s.Values, func(float64) float64 { return float64(random.IntN(4)) })
		residuals := s.Columns()
		var wins, pairs float64
		for i, time := range s.Values {
			want := float64(s.Events[i])
			for j, other := range s.Values {
				if other <= time {
					want -= float64(s.Events[j]) / countFrom(s.Values, other)
				}
				if s.Events[i] == 1 && (other > time || other == time && s.Events[j] == 0) {
					pairs++
					wins += (1 + max(-1, min(1, risks[i]-risks[j]))) / 2
				}
			}
			if math.Abs(residuals.At(i, 0)-want) > 1e-12 {
				t.Fatalf("%+v: residual %d is %v, not %v", s, i, residuals.At(i, 0), want)
			}
		}
		got := s.concordance(risks)
		if s.Informative() != (pairs > 0) || math.IsNaN(got) != (pairs == 0) || math.Abs(got-wins/pairs) > 1e-12 {
			t.Fatalf("%+v: the concordance is %v, not %v of %v", s, got, wins, pairs)
		}
	}
}

func countFrom(times []float64, from float64) (count float64) {
	for _, time := range times {
		if time >= from {
			count++
		}
	}
	return count
}

func TestKaplanMeierKeepsTiedCensoredRowsAtRisk(t *testing.T) {
	s := &Target{Survival: &Survival{}, Values: []float64{3, 1, 1, 2, 4}, Events: []int{1, 0, 1, 0, 0}}
	times, shares := s.KaplanMeier()
	if len(times) != 2 || times[0] != 1 || times[1] != 3 || math.Abs(shares[0]-0.8) > 1e-12 || math.Abs(shares[1]-0.4) > 1e-12 {
		t.Errorf("got %v at %v", shares, times)
	}
}

func TestUsualMeaningOfEvents(t *testing.T) {
	for _, c := range []struct {
		column, value string
		want          int
	}{
		{"died", "TRUE", occurred},
		{"died", "No", censored},
		{"status", "1.0", occurred},
		{"status", "2", unclear},
		{"OS_STATUS", "0:LIVING", censored},
		{"DFS_STATUS", "1:Recurred/Progressed", occurred},
		{"alive", "Dead", occurred},
		{"alive", "yes", unclear},
		{"CNSR", "1", unclear},
	} {
		if got := (&Survival{Event: c.column}).usualMeaning(c.value); got != c.want {
			t.Errorf("%s of %s means %d, not %d", c.value, c.column, got, c.want)
		}
	}
}
