package related

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func noise(random *rand.Rand, rows, columns int) *mat.Dense {
	x := mat.NewDense(rows, columns, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	return x
}

// sharing is noise plus an effect of each row's group.
func sharing(random *rand.Rand, groups []int, columns int) *mat.Dense {
	x := noise(random, len(groups), columns)
	x.Add(x, numeric.Rows(noise(random, len(groups), columns), groups))
	return x
}

func series(random *rand.Rand, rows, columns int, memory float64) *mat.Dense {
	x := noise(random, rows, columns)
	for i := 1; i < rows; i++ {
		numeric.Axpy(x.RawRowView(i), memory, x.RawRowView(i-1))
	}
	return x
}

func labels(name string, codes []int) *table.Column {
	return &table.Column{Name: name, Text: lists.Map(codes, func(code int) string { return fmt.Sprint("g", code) })}
}

func numbers(name string, codes []int) *table.Column {
	return table.NumberColumn(name, lists.Map(codes, func(code int) float64 { return float64(code) }))
}

func study(x, y *mat.Dense, columns ...*table.Column) *dataset.Dataset {
	ids := lists.Map(lists.Range(x.RawMatrix().Rows), func(row int) string { return fmt.Sprint("s", row) })
	return &dataset.Dataset{
		Views: []dataset.View{{Name: "x"}, {Name: "y"}},
		Train: &dataset.Rows{IDs: ids, X: []matrix.Matrix{x, y}, Samples: &table.Frame{Columns: columns}},
	}
}

var asRead = make([]prep.Recipe, 2)

func TestEvidenceIsFoundAndNamed(t *testing.T) {
	random := numeric.NewRand(1, "test", 0)
	subjects := lists.Map(random.Perm(90), func(row int) int { return row / 3 })
	six := lists.Map(subjects, func(subject int) int { return subject % 6 })
	visits := func(columns int) *mat.Dense { return sharing(random, subjects, columns) }
	aged := func() *mat.Dense {
		x := noise(random, 90, 10)
		x.Apply(func(i, _ int, v float64) float64 { return v + 0.2*float64(subjects[i]) }, x)
		return x
	}
	counts := noise(random, 90, 3)
	counts.Apply(func(_, _ int, v float64) float64 { return math.Round(v) }, counts)
	sites := lists.Map(subjects, func(subject int) int { return subject % 10 })
	ages := table.NumberColumn("age", lists.Map(subjects, func(subject int) float64 { return float64(subject) + 0.5 }))
	for name, c := range map[string]struct {
		data          *dataset.Dataset
		outcome, want string
	}{
		"labels":               {study(visits(12), visits(12), labels("subject", subjects)), "", "subject"},
		"numbers":              {study(visits(12), visits(12), numbers("subject", subjects)), "", "subject"},
		"six donors":           {study(sharing(random, six, 12), sharing(random, six, 12), labels("Donor_ID", six)), "", "Donor_ID"},
		"six classes":          {study(sharing(random, six, 12), sharing(random, six, 12), labels("tissue", six)), "", "nothing"},
		"wide views":           {study(visits(3000), visits(12), labels("subject", subjects)), "", "subject"},
		"one view":             {study(visits(12), noise(random, 90, 12), labels("subject", subjects)), "", "nothing"},
		"one view, an outcome": {study(visits(12), noise(random, 90, 12), labels("subject", subjects)), "status", "subject"},
		"the outcome itself":   {study(visits(12), visits(12), labels("Class", subjects)), "class", "nothing"},
		"a smooth age":         {study(aged(), aged(), numbers("age", subjects)), "", "nothing"},
		"equal ages":           {study(visits(12), visits(12), ages), "", "age"},
		"sites behind them":    {study(sharing(random, sites, 12), visits(12), ages, labels("site", sites)), "", "site"},
		"series":               {study(series(random, 200, 5, 0.5), series(random, 200, 5, 0.5)), "", "order"},
		"copies":               {study(noise(random, 90, 5), numeric.Rows(noise(random, 30, 5), subjects)), "", "copies"},
		"equal scores":         {study(noise(random, 90, 5), counts), "", "nothing"},
	} {
		got := "nothing"
		switch e := Find(c.data, asRead, c.outcome); {
		case e == nil:
		case e.Copies > 0:
			got = "copies"
		case e.Column == "":
			got = "order"
		default:
			got = e.Column
		}
		if got != c.want {
			t.Errorf("%s: found %s, want %s", name, got, c.want)
		}
	}
}

func TestIndependentRowsRaiseFewAlarms(t *testing.T) {
	const studies = 1000
	alarms := map[string]int{}
	for seed := range studies {
		random := numeric.NewRand(2, "test", seed)
		rows := 30 + random.IntN(170)
		var columns []*table.Column
		for j := range 12 {
			levels := 2 + random.IntN(rows/2)
			codes := lists.Map(lists.Range(rows), func(int) int { return random.IntN(levels) })
			columns = append(columns, []func(string, []int) *table.Column{labels, numbers}[j%2](fmt.Sprint("column", j), codes))
		}
		// Half of the studies have a real link.
		x, y := noise(random, rows, 3+random.IntN(20)), noise(random, rows, 3+random.IntN(20))
		factor := noise(random, rows, 1)
		for _, view := range []*mat.Dense{x, y} {
			view.Apply(func(i, _ int, v float64) float64 { return v + float64(seed%2)*factor.At(i, 0) }, view)
		}
		for _, outcome := range []string{"", "status"} {
			if Find(study(x, y, columns...), asRead, outcome) != nil {
				alarms[outcome]++
			}
		}
	}
	t.Logf("alarms, by outcome: %v", alarms)
	if 100*max(alarms[""], alarms["status"]) >= studies {
		t.Errorf("of %d studies, %d raise an alarm, and %d with an outcome", studies, alarms[""], alarms["status"])
	}
}

func TestOnlyARandomWalkWanders(t *testing.T) {
	for memory, want := range map[float64]bool{0: false, 0.8: false, 1: true} {
		for seed := range 20 {
			x := series(numeric.NewRand(3, "test", seed), 200, 5, memory)
			if correlation, wanders := Wanders(x, [][]int{lists.Range(200)}); wanders != want || math.Abs(correlation-memory) > 0.12 {
				t.Errorf("memory %v: the correlation is %v, and wanders is %t", memory, correlation, wanders)
			}
		}
	}
}
