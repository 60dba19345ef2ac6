package steps

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var curveType = &workflow.StepType{
	Name: "curve", Ports: workflow.Input(workflow.FittedModel), Gives: workflow.Results, Distributed: true,
	Settings: func(seed uint64) any { return &Curve{RandomState: seed} },
	Result:   curveJSON{},
}

// Curve repeats the pipeline on subsamples of growing size, to see whether there are enough samples (Helmer and others, 2024).
type Curve struct {
	Sizes       []int  `key:"sizes" min:"4" help:"the numbers of samples to fit the model to; by default six, up to half of all"`
	Repeats     int    `key:"repeats" default:"20" min:"2" max:"10000" help:"how often each size is drawn, as two subsamples that do not overlap"`
	RandomState uint64 `key:"random_state" help:"seed of the subsamples; by default the workflow's"`

	node       *step.Node
	subsampler resample.Subsampler `digest:"blocks"`
	// related warns of rows that look so.
	related []string
}

// Bind implements [step.Step].
func (c *Curve) Bind(n *step.Node, problems *step.Problems) {
	const fewestRows, fewestBlocks = 10, 4
	c.node = n
	data := n.Source.Data
	rows := data.Train.Len()
	c.subsampler = resample.NewSubsampler(rows, data.GroupsOf(data.Train), data.TimeOf(data.Train), c.RandomState)
	blocks := c.subsampler.Units()
	if rows < fewestRows {
		problems.Add("input", fmt.Errorf("a curve needs %d training samples to draw from, and there are %d", fewestRows, rows))
		return
	}
	if blocks < fewestBlocks {
		problems.Add("input", fmt.Errorf("a curve draws whole groups of %s, and needs %d of them, but there are %d", data.Describe(data.Groups), fewestBlocks, blocks))
		return
	}
	if len(c.Sizes) == 0 {
		c.Sizes = defaultSizes(rows, blocks)
	}
	c.Sizes = slices.Compact(slices.Sorted(slices.Values(c.Sizes)))
	if size, most := slices.Max(c.Sizes), c.subsampler.Largest(); size > most {
		problems.Add("sizes", fmt.Errorf("a size of %d leaves too few of the %d training samples to test on; the largest possible is %d", size, rows, most))
	}
	c.related = checkRelatedInFolds(n, problems)
}

// defaultSizes rise by a constant factor to half the rows. They start at a tenth of that, if that is ten rows and a block or more.
func defaultSizes(rows, blocks int) []int {
	const count, few, fewest = 6, 10, 4
	largest := rows / 2
	smallest := max(largest/10, min(few, largest/2), fewest, rows/blocks)
	sizes := floats.LogSpan(make([]float64, count), float64(smallest), float64(largest))
	return lists.Map(sizes, func(size float64) int { return int(math.Round(size)) })
}

// Names lists the table.
func (*Curve) Names([]string) []string { return []string{curveFile} }

// Memory implements [step.Large]. One size's subsamples are held at a time, each with its rows and its loadings.
func (c *Curve) Memory() local.Need {
	f := modelFootprint(c.node)
	held := 2 * float64(c.Repeats) * (float64(c.node.Source.Data.Train.Len()) + f.loadings)
	return withRepeats(f.model(), f.resample(), held, "lower repeats")
}

// Blank implements [step.Step].
func (c *Curve) Blank() results.Result { return &curveResult{} }

// Describe implements [step.Step].
func (c *Curve) Describe(d cache.Description) (cache.Description, error) {
	return describeModel(d, c.node)
}

// Show implements [step.Shown].
func (*Curve) Show(shown *report.Step) {
	shown.Section = curveSection
	shown.Finding = func(s report.Step) []string { return s.Result.(*curveResult).verdicts() }
}

// Run implements [step.Step].
func (c *Curve) Run(ctx context.Context, env step.Env) (results.Result, error) {
	pipeline, err := c.node.Model.Pipeline()
	if err != nil {
		return nil, err
	}
	result := &curveResult{Repeats: c.Repeats, Dimensions: pipeline.Params.Dimensions(), Conditional: c.node.Model.Search != nil, Linear: pipeline.Estimator.Linear}
	if target := c.node.Source.Data.Target; target != nil {
		result.Outcome = target.Name
		result.Metrics = readout.MetricsOf(target)
	}
	var tally fit.Tally
	for _, size := range c.Sizes {
		draws, err := c.refit(ctx, c.node.Session(env), pipeline, size)
		if err != nil {
			return nil, fmt.Errorf("with %d samples: %w", size, err)
		}
		for _, refit := range slices.Concat(draws...) {
			tally.Add(func() string { return fmt.Sprint("size ", size) }, refit.Failure, refit.Warnings)
		}
		result.add(size, draws)
	}
	if tally.Failed.Count == tally.Fits {
		return nil, fmt.Errorf("no subsample could be fitted: %s", tally.Failed.Texts[0])
	}
	result.Warnings = slices.Concat(c.related, tally.Warnings("fits to subsamples", "and are left out"))
	return result, nil
}

// refit returns each repeat's fits of one size: two, or one if the rows are too few for two.
func (c *Curve) refit(ctx context.Context, session fit.Session, pipeline fit.Pipeline, size int) ([][]subsampleFit, error) {
	var splits []*fit.Split
	for repeat := range c.Repeats {
		for _, fold := range c.subsampler.Draw(size, repeat) {
			splits = append(splits, fit.NewSplits([]resample.Fold{fold})...)
		}
	}
	fits, err := fit.Tabulate(ctx, session, []fit.Pipeline{pipeline}, splits, subsampleFit{})
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(fits[0], len(splits)/c.Repeats)), nil
}

// subsampleFit is how the pipeline fared on one subsample. It is also the [fit.Statistic] that keeps just that.
type subsampleFit struct {
	Samples int
	// Training and Test are correlations. Their dimensions keep the fit's own order, since the whole model's has seen the test rows.
	Training, Test []float64
	Metrics        readout.Metrics
	Loadings       []*mat.Dense
	Failure        string
	Warnings       []string
}

func (subsampleFit) Want() fit.Want { return fit.Want{Scores: true, Loadings: true} }

func (subsampleFit) Of(fitted *fit.Result) (subsampleFit, error) {
	if fitted.Failure != "" {
		return subsampleFit{Failure: fitted.Failure}, nil
	}
	refit := subsampleFit{
		Samples:  fitted.Train[0].RawMatrix().Rows,
		Training: fit.Correlations(fitted.Train),
		Test:     fit.Correlations(lists.Map(fitted.Test, fitted.Leftover.Remove)),
		Loadings: fitted.Loadings,
		Warnings: fitted.Warnings,
	}
	if fitted.Target != nil {
		refit.Metrics = readout.Learn(fitted.Train, fitted.Target).Test(fitted.Test, fitted.TestTarget).Metrics()
	}
	return refit, nil
}

// stabilityOf correlates two fits' loadings over a view's features, once the second's dimensions are ordered and signed like
// the first's. It averages over the views that have features enough for a correlation, and is NaN if none has.
func stabilityOf(first, second []*mat.Dense) []float64 {
	stack := func(views []*mat.Dense) *mat.Dense {
		transposed := lists.Map(views, func(x *mat.Dense) *mat.Dense { return mat.DenseCopyOf(x.T()) })
		return mat.DenseCopyOf(resample.SideBySide(transposed...).T())
	}
	matching := resample.Match(stack(first), stack(second))
	var byView [][]float64
	for view, loadings := range first {
		if loadings.RawMatrix().Rows >= absent.FewestShared {
			byView = append(byView, numeric.ColumnCorrelations(loadings, numeric.Mul(second[view], matching)))
		}
	}
	return fit.MeanOverPairs(byView, matching.RawMatrix().Cols)
}

const curveFile = "curve.csv"

// The measures besides an outcome's metrics, by their names in the results.
const (
	trainingCorrelation = "training_correlation"
	testCorrelation     = "test_correlation"
	stability           = "stability"
)

type curveResult struct {
	Repeats, Dimensions int
	// Conditional is set if the settings were tuned on all rows, and then held fixed.
	Conditional, Linear bool
	// Outcome and the names of its Metrics are empty without one.
	Outcome string
	Metrics []string
	// Points go through the dimensions of the smallest size, and then of the next.
	Points []curvePoint
	results.Warnings
}

// curvePoint is one dimension at one size. Its metrics are those of the whole model.
type curvePoint struct {
	Size, Dimension int
	// Fits counts those that succeeded, and Samples is their mean number of rows, which whole blocks may set off from Size.
	Fits     int
	Samples  float64
	Measures map[string]spread
}

// spread is the mean of some values, and their 5% and 95% points. All are NaN if there are none.
type spread struct{ Mean, Lower, Upper float64 }

func spreadOf(values []float64) spread {
	const tail = 0.05
	lower, upper := resample.Interval(values, tail)
	return spread{readout.Mean(values), lower, upper}
}

func (s spread) String() string { return fmt.Sprintf("%.2f (%.2f to %.2f)", s.Mean, s.Lower, s.Upper) }

// add sums up the fits of one size.
func (r *curveResult) add(size int, draws [][]subsampleFit) {
	var fits []subsampleFit
	var stabilities [][]float64
	for _, draw := range draws {
		draw = slices.DeleteFunc(draw, func(f subsampleFit) bool { return f.Failure != "" })
		fits = append(fits, draw...)
		if len(draw) == 2 {
			stabilities = append(stabilities, stabilityOf(draw[0].Loadings, draw[1].Loadings))
		}
	}
	over := func(measure func(subsampleFit) float64) spread { return spreadOf(lists.Map(fits, measure)) }
	samples := over(func(f subsampleFit) float64 { return float64(f.Samples) }).Mean
	for d := range r.Dimensions {
		measures := map[string]spread{
			trainingCorrelation: over(func(f subsampleFit) float64 { return f.Training[d] }),
			testCorrelation:     over(func(f subsampleFit) float64 { return f.Test[d] }),
			stability:           spreadOf(lists.Map(stabilities, func(s []float64) float64 { return s[d] })),
		}
		for _, name := range r.Metrics {
			measures[name] = over(func(f subsampleFit) float64 { return f.Metrics.Of(name) })
		}
		r.Points = append(r.Points, curvePoint{Size: size, Dimension: d, Fits: len(fits), Samples: samples, Measures: measures})
	}
}

// in returns one dimension's points.
func (r *curveResult) in(dimension int) []curvePoint {
	return slices.DeleteFunc(slices.Clone(r.Points), func(p curvePoint) bool { return p.Dimension != dimension })
}

// means returns a measure's at each size.
func (r *curveResult) means(name string, dimension int) []float64 {
	return lists.Map(r.in(dimension), func(p curvePoint) float64 { return p.Measures[name].Mean })
}

// last returns the largest size at which dimension 1 has a measure, if it has that at all.
func (r *curveResult) last(name string) (_ curvePoint, found bool) {
	for _, point := range slices.Backward(r.in(0)) {
		if !math.IsNaN(point.Measures[name].Mean) {
			return point, true
		}
	}
	return curvePoint{}, false
}

func (r *curveResult) measures() []string {
	return slices.Concat([]string{trainingCorrelation, testCorrelation}, r.Metrics, []string{stability})
}

func measureWords(name string) string {
	if words, isMetric := results.MetricNames[name]; isMetric {
		return words
	}
	return strings.ReplaceAll(name, "_", " ")
}

// curveJSON is the result.json of a curve. It has means, by size and then by dimension.
type curveJSON struct {
	Sizes       []int                `json:"sizes"`
	Repeats     int                  `json:"repeats"`
	Conditional bool                 `json:"conditional_on_search"`
	Training    [][]results.Nullable `json:"training_correlation"`
	Test        [][]results.Nullable `json:"test_correlation"`
	Stability   [][]results.Nullable `json:"stability"`
	// Metrics are by name and then by size.
	Metrics map[string][]results.Nullable `json:"metrics,omitempty"`
}

// Files implements [results.Result].
func (r *curveResult) Files() []results.File {
	return []results.File{r.table(), results.ResultFile(r.json(), r.Warnings)}
}

func (r *curveResult) json() curveJSON {
	means := func(name string, points []curvePoint) []results.Nullable {
		return lists.Map(points, func(p curvePoint) results.Nullable { return results.Nullable(p.Measures[name].Mean) })
	}
	content := curveJSON{Repeats: r.Repeats, Conditional: r.Conditional, Metrics: map[string][]results.Nullable{}}
	for points := range slices.Chunk(r.Points, r.Dimensions) {
		content.Sizes = append(content.Sizes, points[0].Size)
		content.Training = append(content.Training, means(trainingCorrelation, points))
		content.Test = append(content.Test, means(testCorrelation, points))
		content.Stability = append(content.Stability, means(stability, points))
	}
	for _, name := range r.Metrics {
		content.Metrics[name] = means(name, r.in(0))
	}
	return content
}

func (r *curveResult) table() results.File {
	var columns []results.Column
	add := func(header string, of func(curvePoint) float64) {
		columns = append(columns, results.Column{Header: header, Numbers: lists.Map(r.Points, of)})
	}
	add("size", func(p curvePoint) float64 { return float64(p.Size) })
	add("dimension", func(p curvePoint) float64 { return float64(p.Dimension + 1) })
	add("n_samples", func(p curvePoint) float64 { return p.Samples })
	add("n_fits", func(p curvePoint) float64 { return float64(p.Fits) })
	for _, name := range r.measures() {
		add(name, func(p curvePoint) float64 { return p.Measures[name].Mean })
		add(name+"_lower", func(p curvePoint) float64 { return p.Measures[name].Lower })
		add(name+"_upper", func(p curvePoint) float64 { return p.Measures[name].Upper })
	}
	return results.Columns(curveFile, columns)
}

// Summary implements [results.Result].
func (r *curveResult) Summary() []string {
	sizes := lists.Map(r.in(0), func(p curvePoint) float64 { return float64(p.Size) })
	lines := []string{fmt.Sprintf("means of %d repeats, in dimension 1", r.Repeats), results.Line("samples", "%.0f", sizes)}
	for _, name := range r.measures() {
		if _, found := r.last(name); found {
			lines = append(lines, results.Line(measureWords(name), "%.2f", r.means(name, 0)))
		}
	}
	return lines
}

func curveSection(shown report.Step, model string) report.Section {
	const mostDimensions = 3
	r := shown.Result.(*curveResult)
	section := report.Section{Heading: "Sample size", Paragraphs: append(r.verdicts(), r.method(model))}
	draw := func(name, label, caption string, dimension int, measures ...string) {
		if _, found := r.last(measures[0]); found {
			section.Figures = append(section.Figures, &report.Figure{Name: name, Caption: caption, Chart: r.chart(label, dimension, measures)})
		}
	}
	for _, name := range r.Metrics {
		words := measureWords(name)
		draw(name, strings.ToUpper(words[:1])+words[1:], fmt.Sprintf("The %s with which %s is predicted, against the number of samples.", words, r.Outcome), 0, name)
	}
	for d := range min(r.Dimensions, mostDimensions) {
		draw(fmt.Sprint("correlations_dim", d+1), "Correlation", fmt.Sprintf("Dimension %d: training and test correlation against the number of samples.", d+1),
			d, trainingCorrelation, testCorrelation)
		draw(fmt.Sprint("stability_dim", d+1), "Stability", fmt.Sprintf("Dimension %d: the correlation between the loadings of two separate subsamples.", d+1),
			d, stability)
	}
	return section
}

func (r *curveResult) chart(label string, dimension int, measures []string) chart.Lines {
	lines := chart.Lines{XLabel: "Samples", YLabel: label, Cover: []float64{0, 1}}
	for _, name := range measures {
		curve := chart.Curve{Name: label, Dots: true}
		if len(measures) > 1 {
			curve.Name = measureWords(name)
		}
		for _, point := range r.in(dimension) {
			curve.X = append(curve.X, point.Samples)
			curve.Y = append(curve.Y, point.Measures[name].Mean)
			curve.Lower = append(curve.Lower, point.Measures[name].Lower)
			curve.Upper = append(curve.Upper, point.Measures[name].Upper)
		}
		lines.Curves = append(lines.Curves, curve)
	}
	return lines
}

// verdicts say in plain words what the largest size shows.
func (r *curveResult) verdicts() (sentences []string) {
	if point, found := r.last(testCorrelation); found {
		sentences = append(sentences, correlationVerdict(point))
	}
	if r.Outcome == "" {
		return sentences
	}
	if point, found := r.last(r.Metrics[0]); found {
		sentences = append(sentences, fmt.Sprintf("Refitted to %s, the model predicts %s in the others with %s %s.",
			point.samplesWords(), r.Outcome, measureWords(r.Metrics[0]), point.Measures[r.Metrics[0]]))
	}
	return sentences
}

// correlationVerdict goes by the gap between training and test, since the correlation that endless samples would give mostly lies in it.
func correlationVerdict(p curvePoint) string {
	const near = 0.9
	training, test := p.Measures[trainingCorrelation], p.Measures[testCorrelation]
	text := fmt.Sprintf("Refitted to %s, dimension 1 has a correlation of %.2f in those and %s in the others.", p.samplesWords(), training.Mean, test)
	switch {
	case test.Lower <= 0:
		// Stability goes unsaid, since the loadings of unrelated views can agree too.
		return text + " That is not clearly above 0, so a study of this size could not be relied on to find a link, if there is one."
	case test.Mean < near*training.Mean:
		text += " The gap shows that a model of this size overfits, so more samples should improve it."
	default:
		text += " The two are close, so more samples would change the correlation little."
	}
	if agreement := p.Measures[stability].Mean; !math.IsNaN(agreement) {
		text += fmt.Sprintf(" The loadings of two such fits agree with r = %.2f.", agreement)
	}
	return text
}

func (p curvePoint) samplesWords() string {
	return humanize.Comma(int64(math.Round(p.Samples))) + " random samples"
}

func (r *curveResult) method(model string) string {
	text := fmt.Sprintf("The preprocessing and the fit of %s were repeated on random subsamples, drawn %d times for each size, and tested on the samples left over. "+
		"Lines are means. Bands and brackets run from the 5%% to the 95%% point of the subsamples, and are not confidence intervals. The step's %s has the numbers.", model, r.Repeats, curveFile)
	if r.Conditional {
		text += " The settings were chosen on all samples and then held fixed, which flatters the test values."
	}
	if !r.Linear {
		text += " Loadings see only straight lines, so they may understate the stability of this nonlinear model."
	}
	return text
}
