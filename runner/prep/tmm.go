package prep

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() {
	registerOperation(47, &TMM{})
	registerStage("tmm", &LogCPM{})
}

// TMM is the operation tmm: log counts per million, of totals that are corrected by the trimmed mean of M values (Robinson and Oshlack, 2010).
type TMM struct {
	PriorCount float64 `key:"prior_count" default:"2" above:"0" help:"added to each count of a sample of average depth, so that zeros have a logarithm"`
}

// Name implements [Operation].
func (*TMM) Name() string { return "tmm" }

// Help implements [Operation].
func (*TMM) Help() string {
	return "take log2 counts per million, with each row's total corrected for its composition (TMM)"
}

// Traits implements [Operation].
func (op *TMM) Traits() Traits {
	return Traits{
		Words:  fmt.Sprintf("transformed to log2 counts per million with a prior count of %g, after normalisation by the trimmed mean of M values", op.PriorCount),
		Option: "prior count",
		Citation: "Robinson, M. D. and Oshlack, A. (2010). A scaling normalization method for differential expression analysis " +
			"of RNA-seq data. Genome Biology, 11, R25.",
		Missing: Blocks, KeepsFeatures: true, Compositional: true, Needs: Ratios, Erases: origin,
	}
}

func (op *TMM) learn(in input) (Stage, error) {
	totals, err := countTotals(in.x)
	if err != nil {
		return nil, err
	}
	stage := &LogCPM{PriorCount: op.PriorCount, Reference: slices.Clone(in.x.RawRowView(referenceRow(in.x, totals)))}
	factors := stage.factors(in.x, totals)
	stage.MeanFactor = stat.GeometricMean(factors, nil)
	stage.MeanSize = floats.Dot(totals, factors) / stage.MeanFactor / float64(len(totals))
	return stage, nil
}

// countTotals sums each row, and refuses what cannot be counts.
func countTotals(x *mat.Dense) ([]float64, error) {
	totals := make([]float64, x.RawMatrix().Rows)
	for i := range totals {
		for j, v := range x.RawRowView(i) {
			if math.IsNaN(v) {
				return nil, &BadValue{Row: i, Feature: j, Value: v, Advice: "tmm needs every count, so fill it in, or put impute before tmm"}
			}
			if v < 0 {
				return nil, &BadValue{Row: i, Feature: j, Value: v, Advice: "tmm needs counts of 0 or more, so give it only the `views` that hold raw counts"}
			}
			totals[i] += v
		}
		if totals[i] == 0 {
			return nil, &BadRow{i, "its counts sum to 0, so tmm cannot scale them; leave the sample out with `exclude_samples`, or put tmm before any filter"}
		}
		if math.IsInf(totals[i], 0) {
			return nil, &BadRow{i, "its values are too large for tmm to add up; check their units"}
		}
	}
	return totals, nil
}

// referenceRow is the one whose upper quartile, as a share of its total, is nearest the mean of all rows'. Features that are
// always 0 do not count. If most quartiles are 0, it is the row with the largest sum of square roots, as in edgeR.
func referenceRow(x *mat.Dense, totals []float64) int {
	n, p := x.Dims()
	sums := make([]float64, p)
	for i := range n {
		floats.Add(sums, x.RawRowView(i))
	}
	found := slices.DeleteFunc(lists.Range(p), func(j int) bool { return sums[j] == 0 })
	merits, counts := make([]float64, n), make([]float64, len(found))
	for i := range merits {
		row := x.RawRowView(i)
		for at, j := range found {
			counts[at] = row[j]
		}
		merits[i] = unsortedQuantile(counts, 0.75) / totals[i]
	}
	sparse := unsortedQuantile(slices.Clone(merits), 0.5) == 0
	mean := stat.Mean(merits, nil)
	for i, quartile := range merits {
		merits[i] = -math.Abs(quartile - mean)
		if sparse {
			merits[i] = floats.Sum(lists.Map(x.RawRowView(i), math.Sqrt))
		}
	}
	return floats.MaxIdx(merits)
}

// LogCPM maps a count x to log2(1e6 (x + b) / (L + 2b)). L is the row's total times its factor, over MeanFactor, and b is PriorCount L / MeanSize.
type LogCPM struct {
	PriorCount float64 `cbor:"prior_count"`
	// Reference has the counts of the training row that all rows are compared with.
	Reference packed `cbor:"reference"`
	// MeanFactor is the geometric mean of the training rows' factors, and MeanSize the mean of their L.
	MeanFactor float64 `cbor:"mean_factor"`
	MeanSize   float64 `cbor:"mean_size"`
}

func (*LogCPM) effect() effect { return effect{sameColumns: true} }

func (l *LogCPM) width(in int) (int, bool) {
	return in, len(l.Reference) == in && l.PriorCount > 0 && l.MeanFactor > 0 && l.MeanSize > 0
}

func (l *LogCPM) apply(in input) (matrix.Matrix, error) {
	totals, err := countTotals(in.x)
	if err != nil {
		return nil, err
	}
	factors := l.factors(in.x, totals)
	// A zero gives the same in every row. It is worked out once, so that a feature without counts is exactly constant.
	ofZero := math.Log2(1e6 * l.PriorCount / (l.MeanSize + 2*l.PriorCount))
	i := 0
	return in.eachRow(func(row []float64) {
		prior := l.PriorCount * totals[i] * factors[i] / l.MeanFactor / l.MeanSize
		i++
		for j, v := range row {
			row[j] = ofZero
			if v != 0 {
				row[j] += math.Log(1+v/prior) * math.Log2E
			}
		}
	}), nil
}

// factors compares each row x, of total N, with the reference r, of total R, in the features that both have. A factor is the geometric mean
// of q = (x/N)/(r/R), weighted by 1/(1/x - 1/N + 1/r - 1/R), without the outer 30% at each end of q, and the outer 5% of xr.
func (l *LogCPM) factors(x *mat.Dense, totals []float64) []float64 {
	const trimRatios, trimAmounts, alike = 0.3, 0.05, 1e-6
	referenceTotal := 0.0
	for _, r := range l.Reference {
		referenceTotal += r // In the order of countTotals, so that the reference's own ratios are 1.
	}
	factors := slices.Repeat([]float64{1}, len(totals))
	var ratios, amounts, variances []float64
	scratch := make([]float64, len(l.Reference))
	for i, total := range totals {
		ratios, amounts, variances = ratios[:0], amounts[:0], variances[:0]
		for j, v := range x.RawRowView(i) {
			r := l.Reference[j]
			if v > 0 && r > 0 {
				// Rounding splits ties, so another order of these divisions would not give edgeR's ranks.
				ratios = append(ratios, (v/total)/(r/referenceTotal))
				amounts = append(amounts, v*r)
				variances = append(variances, 1/v-1/total+1/r-1/referenceTotal)
			}
		}
		if !slices.ContainsFunc(ratios, func(q float64) bool { return math.Abs(math.Log2(q)) >= alike }) {
			continue
		}
		leastRatio, mostRatio := trimmedRange(ratios, trimRatios, scratch)
		leastAmount, mostAmount := trimmedRange(amounts, trimAmounts, scratch)
		var sum, weight float64
		for at, q := range ratios {
			if q >= leastRatio && q <= mostRatio && amounts[at] >= leastAmount && amounts[at] <= mostAmount {
				sum += math.Log(q) / variances[at]
				weight += 1 / variances[at]
			}
		}
		if weight > 0 {
			factors[i] = math.Exp(sum / weight)
		}
	}
	return factors
}
