package conformance

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// OperationCheck is one rule of the contract for operations.
type OperationCheck struct {
	Name string
	run  func(*operationTrial)
}

// OperationChecks are all those rules. None passes for an operation that cannot learn from ordinary data.
var OperationChecks = []OperationCheck{
	{"finite values of the right shape", func(t *operationTrial) { t.apply(t.learn(t.training()), t.rows(1, 5)) }},
	{"same rows, same state", sameState},
	{"inputs stay untouched", rowsUntouched},
	{"a row comes out the same alone", comesOutAlone},
	{"new rows leave no trace", leavesNoTrace},
	{"a saved state gives the training rows", stateAgrees},
	{"a constant column", constantFeature},
	{"gaps", operationWithGaps},
}

// Run returns why the subject breaks the rule, or nil.
func (c OperationCheck) Run(ctx context.Context, subject OperationSubject, options map[string]any) error {
	return judge(ctx, func(ctx context.Context) {
		t := &operationTrial{ctx: ctx, subject: subject}
		t.resolve(options)
		c.run(t)
	})
}

type operationTrial struct {
	ctx     context.Context
	subject OperationSubject
	params  sdk.Params
	// columns are those of the samples that the operation reads.
	columns []string
}

// resolve has an operation that must be told its columns read one called batch.
func (t *operationTrial) resolve(options map[string]any) {
	spec, given := t.subject.Spec(), map[string]any{}
	maps.Copy(given, options)
	reading := slices.DeleteFunc(slices.Clone(spec.Params), func(p sdk.Param) bool { return p.Type != sdk.Confounds })
	for _, p := range reading {
		if p.Required && given[p.Name] == nil {
			given[p.Name] = "batch"
		}
	}
	var err error
	t.params, err = spec.Resolve(given, 7)
	require(err == nil, "the checks need other options: %w", err)
	for _, p := range reading {
		columns, _ := t.params[p.Name].([]string)
		t.columns = append(t.columns, columns...)
	}
}

const operationFeatures = 6

// rows are positive, so that logarithms and ratios exist. Each draw has a level of its own. Every column of the samples takes the values 1 and 2 in turn.
func (t *operationTrial) rows(draw, count int) sdk.Rows {
	random := numeric.NewRand(0, "rows", draw)
	rows := sdk.Rows{X: mat.NewDense(count, operationFeatures, nil)}
	rows.X.Apply(func(_, j int, _ float64) float64 { return math.Exp(1 + float64(j+draw)/4 + random.NormFloat64()/2) }, rows.X)
	for _, name := range t.columns {
		column := sdk.Annotation{Name: name}
		for i := range count {
			column.Text = append(column.Text, strconv.Itoa(1+i%2))
			column.Numbers = append(column.Numbers, float64(1+i%2))
		}
		rows.Samples = append(rows.Samples, column)
	}
	return rows
}

func (t *operationTrial) training() sdk.Rows { return t.rows(0, 80) }

// attempt allows the operation to refuse the rows with an error.
func (t *operationTrial) attempt(train sdk.Rows) Learnt {
	learnt, err := t.subject.Learn(t.ctx, sdk.LearnRequest{Rows: train, Features: sdk.Unannotated(operationFeatures).Features, Params: t.params})
	require(err == nil, "%w", err)
	if learnt.Failure == "" {
		t.checkOutput(train.X, learnt.Train, learnt)
	}
	return learnt
}

func (t *operationTrial) learn(train sdk.Rows) Learnt {
	learnt := t.attempt(train)
	require(learnt.Failure == "", "it failed on ordinary data: %s", learnt.Failure)
	return learnt
}

func (t *operationTrial) apply(learnt Learnt, batches ...sdk.Rows) []*mat.Dense {
	rows, err := t.subject.Apply(t.ctx, learnt, batches...)
	require(err == nil, "it failed on new rows: %w", err)
	for i, batch := range batches {
		t.checkOutput(batch.X, rows[i], learnt)
	}
	return rows
}

func (t *operationTrial) checkOutput(in, out *mat.Dense, learnt Learnt) {
	require(out != nil, "it returned no rows")
	rows, columns := out.Dims()
	require(rows == in.RawMatrix().Rows, "it returned %d rows for %d", rows, in.RawMatrix().Rows)
	require(columns == learnt.Train.RawMatrix().Cols, "it returned %d columns for new rows, and %d for the training rows", columns, learnt.Train.RawMatrix().Cols)
	passes := t.subject.Spec().Gaps == sdk.PassesGaps && !numeric.Finite(in)
	require(passes || numeric.Finite(out), "it returned NaN or infinite values; return an error instead")
}

func sameState(t *operationTrial) {
	first := t.learn(t.training())
	t.attempt(t.rows(2, 40)) // What ran in between must not matter.
	second := t.learn(t.training())
	require(equal(first.Train, second.Train), "it learnt two things from the same rows; draw random numbers only from random_state, and keep nothing between calls")
	require(first.Transient || slices.Equal(first.State, second.State), "it saved different bytes for the same rows")
}

func rowsUntouched(t *operationTrial) {
	train, test := t.training(), t.rows(1, 5)
	t.apply(t.learn(train), test)
	require(equal(train.X, t.training().X) && equal(test.X, t.rows(1, 5).X), "it changed its input; work on a copy")
}

func comesOutAlone(t *operationTrial) {
	learnt := t.learn(t.training())
	together, alone := t.apply(learnt, t.rows(1, 5))[0], t.apply(learnt, t.rows(1, 1))[0]
	require(near(alone, numeric.Rows(together, []int{0})), "a row's values depend on the rows that come with it; use only what was learnt from the training rows")
}

func leavesNoTrace(t *operationTrial) {
	const advice = "it remembers the new rows that it is given, which leaks test rows into results; transform must change nothing"
	learnt := t.learn(t.training())
	rows := t.apply(learnt, t.rows(1, 5), t.rows(8, 30), t.rows(1, 5))
	require(equal(rows[0], rows[2]) && equal(rows[0], t.apply(learnt, t.rows(1, 5))[0]), advice)
	require(equal(learnt.Train, t.learn(t.training()).Train), advice)
}

func stateAgrees(t *operationTrial) {
	learnt := t.learn(t.training())
	require(near(t.apply(learnt, t.training())[0], learnt.Train), "the training rows come out differently after loading")
	if learnt.Transient || len(learnt.State) == 0 {
		return
	}
	learnt.State = learnt.State[:len(learnt.State)/2]
	_, err := t.subject.Apply(t.ctx, learnt, t.training())
	require(err != nil, "it loaded half of a saved state without complaint")
}

func constantFeature(t *operationTrial) {
	t.learn(t.training())
	train := t.training()
	train.X.SetCol(2, slices.Repeat([]float64{0.1}, train.X.RawMatrix().Rows))
	t.attempt(train)
}

func operationWithGaps(t *operationTrial) {
	train, test := t.training(), t.rows(1, 5)
	t.learn(train)
	if t.subject.Spec().Gaps == "" {
		return
	}
	train.X.Set(1, 0, math.NaN())
	test.X.Set(1, 3, math.NaN())
	learnt := t.attempt(train)
	require(learnt.Failure == "", "it is declared to take gaps, but failed on some: %s", learnt.Failure)
	require(!floats.HasNaN(t.apply(learnt, test)[0].RawRowView(0)), "a gap in one row made gaps in another")
}
