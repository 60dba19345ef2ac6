package fit

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Leftover is what no recipe could take out of some test rows: the effects of levels that the training rows lack, of confounds
// that a row lacks, and of [SharedGaps]. Those are in every view, so they must go before scores are correlated. Nothing else
// is freed of them, since a row's score and prediction must not depend on the rows that it is tested with.
type Leftover struct {
	// imputed are the rows that lack a confound. The other rows lose the means of any groups, and then what effects spans.
	imputed []int
	groups  [][]int
	effects resample.Confounds
}

// newLeftover takes views that have been learnt, with or without test rows.
func newLeftover(views []*PreparedView) (l Leftover, err error) {
	var unseen [][]int
	for _, view := range views {
		if view.testSamples != nil {
			for _, codes := range view.Recipe.Unseen(view.testSamples) {
				unseen = append(unseen, lists.Spread(codes, view.absence.test, view.absence.tested))
			}
			if imputed := view.Recipe.Imputed(view.testSamples); imputed != nil {
				l.imputed = append(l.imputed, ownRows(view.absence.test, imputed)...)
			}
		}
	}
	slices.Sort(l.imputed)
	l.imputed = slices.Compact(l.imputed)
	groups, designs := absorbLargest(unseen)
	// Otherwise a guess has no residual, and a small fold should keep its degrees of freedom.
	if unseen != nil || slices.ContainsFunc(views, func(v *PreparedView) bool { return v.operations.Compositional() }) {
		if designs, err = withGapEffects(designs, views); err != nil {
			return l, err
		}
	}
	effects := resample.SideBySide(designs...)
	rows := len(groups)
	if effects != nil {
		rows, _ = effects.Dims()
	}
	if rows <= len(l.imputed) {
		return l, nil
	}
	known := resample.Others(rows, l.imputed)
	if groups != nil {
		l.groups = resample.Members(lists.Pick(groups, known))
	}
	if effects != nil {
		l.effects, err = resample.NewConfounds(l.demean(numeric.Rows(effects, known)))
	}
	return l, err
}

// absorbLargest takes codes as [prep.Fitted.Unseen] gives them. It returns those with the most levels, if they have many, and the others' indicators.
func absorbLargest(unseen [][]int) (groups []int, indicators []*mat.Dense) {
	for _, codes := range unseen {
		if slices.Max(codes) >= prep.ManyLevels && (groups == nil || slices.Max(codes) > slices.Max(groups)) {
			groups = codes
		}
	}
	for _, codes := range unseen {
		if slices.Equal(codes, groups) {
			continue
		}
		own := mat.NewDense(len(codes), slices.Max(codes), nil)
		for row, code := range codes {
			if code > 0 {
				own.Set(row, code-1, 1)
			}
		}
		indicators = append(indicators, own)
	}
	return groups, indicators
}

func (l Leftover) demean(x *mat.Dense) *mat.Dense {
	if l.groups == nil {
		return x
	}
	return resample.Demean(x, l.groups)
}

// withGapEffects adds those of any shared gaps to the indicators of new levels. Incomplete
// rows bias the slopes that the recipes learn, so the recipes' confounds go again too.
func withGapEffects(designs []*mat.Dense, views []*PreparedView) ([]*mat.Dense, error) {
	raw := lists.Map(views, (*PreparedView).guessedTestRows)
	var shares [][]float64
	for i, view := range views {
		if raw[i] != nil {
			shares = append(shares, lists.Spread(prep.GapShares(raw[i]), view.absence.test, view.absence.tested))
		}
	}
	gaps := sharedGapsOf(shares)
	for i, view := range views {
		if gaps.Incomplete == nil || raw[i] == nil {
			continue
		}
		design, err := view.Recipe.Design(view.testSamples, raw[i])
		if err != nil {
			return nil, err
		}
		designs = append(designs, SpreadDesign(design, view.absence.test, view.absence.tested))
	}
	return append(designs, gaps.Designs(designs)...), nil
}

// SpreadDesign puts the confounds of some rows, which may be nil, in their places among n. The other rows get their means.
func SpreadDesign(design *mat.Dense, places []int, n int) *mat.Dense {
	if design == nil || places == nil {
		return design
	}
	return absent.Stretch{Means: numeric.Means(design), Factor: 1}.Apply(absent.Spread(design, places, n))
}

// guessedTestRows are the test rows that have the view, as they were read. They are nil if there are none, or their gaps cannot shift them.
func (v *PreparedView) guessedTestRows() matrix.Matrix {
	_, test := v.ownRows()
	switch {
	case !v.operations.GapsShift():
		return nil
	case test == nil:
		return v.heldOut
	}
	return v.Raw.Take(test)
}

// Remove regresses those effects out of test scores, and puts imputed rows at the mean. It may return scores itself.
func (l Leftover) Remove(scores *mat.Dense) *mat.Dense {
	return resample.Among(scores, l.imputed, func(x *mat.Dense) *mat.Dense { return l.effects.Remove(l.demean(x)) })
}
