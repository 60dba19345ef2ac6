package readout

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// moment is the rows that share a time, by whether it ends in the event for them.
type moment struct {
	time             float64
	events, censored []int
	// atRisk counts the rows whose time is this or later.
	atRisk int
}

// hazard is the share of those at risk that have the event.
func (m moment) hazard() float64 { return float64(len(m.events)) / float64(m.atRisk) }

// moments goes through the distinct times in order. Every row's survival must be known.
func (t *Target) moments() iter.Seq[moment] {
	return func(yield func(moment) bool) {
		rows := lists.Range(len(t.Values))
		slices.SortFunc(rows, func(a, b int) int {
			return cmp.Or(cmp.Compare(t.Values[a], t.Values[b]), t.Events[b]-t.Events[a])
		})
		for len(rows) > 0 {
			time := t.Values[rows[0]]
			events, end := t.Events[rows[0]], 1
			for ; end < len(rows) && t.Values[rows[end]] == time; end++ {
				events += t.Events[rows[end]]
			}
			if !yield(moment{time, rows[:events], rows[events:end], len(rows)}) {
				return
			}
			rows = rows[end:]
		}
	}
}

// martingaleResiduals are those of a model without covariates (Therneau, Grambsch and Fleming, 1990):
//
//	m = event - H(time),  H(t) = Σ events / at risk, over the times up to t (Nelson and Aalen)
func (t *Target) martingaleResiduals() []float64 {
	residuals := make([]float64, len(t.Values))
	var cumulative float64
	for m := range t.moments() {
		cumulative += m.hazard()
		for _, row := range m.events {
			residuals[row] = 1 - cumulative
		}
		for _, row := range m.censored {
			residuals[row] = -cumulative
		}
	}
	return residuals
}

// outlived reports whether some row is known to outlast another's event. If none is, all residuals are 0.
func (t *Target) outlived() bool {
	for m := range t.moments() {
		if len(m.events) > 0 {
			return len(m.events) < m.atRisk
		}
	}
	return false
}

// EventCount counts the rows whose time ends in the event.
func (t *Target) EventCount() (count int) {
	for _, event := range t.Events {
		count += event
	}
	return count
}

// KaplanMeier estimates the share without the event, S(t) = Π (1 - events / at risk), after each time that has one.
func (t *Target) KaplanMeier() (times, shares []float64) {
	share := 1.0
	for m := range t.moments() {
		if len(m.events) > 0 {
			share *= 1 - m.hazard()
			times = append(times, m.time)
			shares = append(shares, share)
		}
	}
	return times, shares
}

// concordance is the share of pairs in which the row with the earlier event has the higher risk, with tied risks counting
// half (Harrell and others, 1982). A pair counts if the shorter time ends in the event, or if the times are equal and just one does.
func (t *Target) concordance(risks []float64) float64 {
	levels := slices.Compact(slices.Sorted(slices.Values(risks)))
	ranks := lists.Map(risks, func(risk float64) int {
		rank, _ := slices.BinarySearch(levels, risk)
		return rank
	})
	remaining := make(rankCounts, len(levels)+1)
	for _, rank := range ranks {
		remaining.add(rank, 1)
	}
	var halves, pairs float64
	for m := range t.moments() {
		for _, row := range m.events {
			remaining.add(ranks[row], -1)
		}
		for _, row := range m.events {
			halves += float64(remaining.below(ranks[row]) + remaining.below(ranks[row]+1))
			pairs += float64(m.atRisk - len(m.events))
		}
		for _, row := range m.censored {
			remaining.add(ranks[row], -1)
		}
	}
	return halves / (2 * pairs)
}

// rankCounts is a Fenwick tree, which counts the rows below a rank in log n steps. Its first entry is unused.
type rankCounts []int

func (c rankCounts) add(rank, count int) {
	for i := rank + 1; i < len(c); i += i & -i {
		c[i] += count
	}
}

func (c rankCounts) below(rank int) (count int) {
	for i := rank; i > 0; i -= i & -i {
		count += c[i]
	}
	return count
}
