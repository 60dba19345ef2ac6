package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Check is one rule of the contract.
type Check struct {
	Name string
	run  func(*trial)
}

// Checks are all the rules. One that is about something a model lacks, such as saving, passes.
// None passes for an estimator that cannot fit ordinary data.
var Checks = []Check{
	{"finite scores of the right shape", func(t *trial) { t.fit(t.ordinary()) }},
	{"same seed, same model", sameSeed},
	{"inputs stay untouched", inputsUntouched},
	{"a row scores the same alone", rowAlone},
	{"a view ignores the others", viewAlone},
	{"row orders and Prepare agree with Fit", ordersAgree},
	{"weights give the scores", weightsGiveScores},
	{"a saved model scores the same", savedAgrees},
	{"wide data", wideData},
	{"a constant column", constantColumn},
	{"gaps and absent views", withGaps},
	{"cancellation", cancellation},
}

// TimeLimit bounds each check.
var TimeLimit = time.Minute

// rounding allows for sums in another order, and for solvers that stop at a tolerance.
const rounding = 1e-5

// Run returns why the subject breaks the rule, or nil.
func (c Check) Run(ctx context.Context, subject Subject, params map[string]any) error {
	return judge(ctx, func(ctx context.Context) { c.run(&trial{ctx, subject, params}) })
}

// judge returns the first breach, or panic, of a check.
func judge(ctx context.Context, check func(context.Context)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, fmt.Errorf("it took over %v", TimeLimit))
	defer cancel()
	verdict := make(chan error, 1)
	go func() {
		defer func() {
			switch cause := recover().(type) {
			case nil:
				verdict <- nil
			case breach:
				verdict <- cause.error
			default:
				verdict <- fmt.Errorf("it panicked: %v", cause)
			}
		}()
		check(ctx)
	}()
	select {
	case err := <-verdict:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// breach ends a check, as t.Fatal ends a test.
type breach struct{ error }

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(breach{fmt.Errorf(format, args...)})
	}
}

type trial struct {
	ctx     context.Context
	subject Subject
	given   map[string]any
}

// task has two views that share a factor, and five test rows.
func (t *trial) task(rows, columns int) Task {
	params, err := t.subject.Spec().Resolve(t.given, 2, 7)
	require(err == nil, "the checks need other parameters: %w", err)
	task := Task{Params: params, Seed: params.Seed(7)}
	for view := range 2 {
		factor, noise := numeric.NewRand(0, "factor", 0), numeric.NewRand(0, "noise", view)
		x := mat.NewDense(rows+5, columns+view, nil)
		for i := range rows + 5 {
			shared := 2 * factor.NormFloat64()
			for j := range columns + view {
				x.Set(i, j, 3+noise.NormFloat64()+shared/float64(1+j))
			}
		}
		task.Train = append(task.Train, mat.DenseCopyOf(x.Slice(0, rows, 0, columns+view)))
		task.Test = append(task.Test, mat.DenseCopyOf(x.Slice(rows, rows+5, 0, columns+view)))
		if t.subject.Spec().TakesAnnotations {
			task.Annotations = append(task.Annotations, annotations(columns+view))
		}
	}
	if t.subject.Spec().TakesOutcome {
		task.Outcome = numeric.UnitColumns(task.Train[0].Slice(0, rows, 1, 2).(*mat.Dense))
		task.Outcome.Scale(math.Sqrt(float64(rows-1)), task.Outcome)
	}
	return task
}

// annotations put the features into two groups, and give each a weight.
func annotations(features int) *sdk.Annotations {
	groups, weights := sdk.Annotation{Name: "feature_groups"}, sdk.Annotation{Name: "feature_weights"}
	for j := range features {
		groups.Text = append(groups.Text, []string{"a", "b"}[j%2])
		weights.Text = append(weights.Text, strconv.Itoa(j+1))
		weights.Numbers = append(weights.Numbers, float64(j+1))
	}
	a := sdk.Unannotated(features)
	a.Columns = []sdk.Annotation{groups, weights}
	return a
}

func (t *trial) ordinary() Task { return t.task(80, 5) }

// attempt allows the estimator to refuse the task with an error.
func (t *trial) attempt(task Task) Outcome {
	outcome, err := t.subject.Fit(t.ctx, task)
	require(err == nil, "%w", err)
	for view, scores := range outcome.Scores {
		require(scores != nil, "view %d has no scores", view)
		rows, columns := scores.Dims()
		want, _ := task.Test[view].Dims()
		require(rows == want && columns == task.Params.Dimensions(), "view %d has %d x %d scores, not %d x %d", view, rows, columns, want, task.Params.Dimensions())
		require(numeric.Finite(scores), "view %d has NaN or infinite scores; return an error instead", view)
	}
	return outcome
}

func (t *trial) fit(task Task) Outcome {
	outcome := t.attempt(task)
	require(outcome.Failure == "", "it failed on ordinary data: %s", outcome.Failure)
	return outcome
}

func near(a, b mat.Matrix) bool { return mat.EqualApprox(a, b, rounding) }

func sameSeed(t *trial) {
	first := t.fit(t.ordinary())
	t.attempt(t.task(40, 4)) // What ran in between must not matter.
	second := t.fit(t.ordinary())
	require(slices.EqualFunc(first.Scores, second.Scores, equal), "two fits differ; draw random numbers only from the seed, and keep nothing between fits")
	require(slices.Equal(first.State, second.State), "two fits save different bytes")
}

func equal(a, b *mat.Dense) bool { return mat.Equal(a, b) }

func inputsUntouched(t *trial) {
	used, fresh := t.ordinary(), t.ordinary()
	t.fit(used)
	require(slices.EqualFunc(slices.Concat(used.Train, used.Test), slices.Concat(fresh.Train, fresh.Test), equal), "it changed its input; work on a copy")
}

func rowAlone(t *trial) {
	task := t.ordinary()
	together := t.fit(task)
	for view, x := range task.Test {
		task.Test[view] = numeric.Rows(x, []int{3})
	}
	for view, alone := range t.fit(task).Scores {
		require(near(alone, numeric.Rows(together.Scores[view], []int{3})), "in view %d a row's scores depend on the other rows; use only what the fit learnt", view)
	}
}

func viewAlone(t *trial) {
	task := t.ordinary()
	before := t.fit(task)
	task.Test[1].Scale(2, task.Test[1])
	require(near(t.fit(task).Scores[0], before.Scores[0]), "view 0's scores depend on view 1's test rows, which makes any correlation meaningless")
}

func ordersAgree(t *trial) {
	task := t.ordinary()
	order := numeric.NewRand(0, "order", 0).Perm(task.Train[0].RawMatrix().Rows)
	// The second view is stored out of order, and the order puts it right.
	plain, stored := t.fit(task), mat.DenseCopyOf(task.Train[1])
	for sample, row := range order {
		stored.SetRow(row, task.Train[1].RawRowView(sample))
	}
	task.Train[1], task.Orders = stored, [][]int{nil, order}
	for view, scores := range t.fit(task).Scores {
		require(near(scores, plain.Scores[view]), "view %d scores differently when rows come with an order", view)
	}
}

func weightsGiveScores(t *trial) {
	task := t.ordinary()
	outcome := t.fit(task)
	spec := t.subject.Spec()
	if linear := spec.Linear || spec.MayBeLinear && outcome.Weights[0] != nil; !linear {
		return
	}
	for view, x := range task.Test {
		weights, scores := outcome.Weights[view], outcome.Scores[view]
		require(weights != nil, "it is declared linear, but has no weights")
		require(near(numeric.CenteredMul(x, numeric.Means(x), weights), numeric.Centered(scores, numeric.Means(scores))), "view %d's scores are not its rows times its weights", view)
	}
}

func savedAgrees(t *trial) {
	task := t.ordinary()
	outcome := t.fit(task)
	if outcome.State == nil {
		return
	}
	for view, x := range task.Test {
		scores, err := t.subject.Score(t.ctx, outcome.State, view, x)
		require(err == nil, "loading: %w", err)
		require(near(scores, outcome.Scores[view]), "view %d scores differently after loading", view)
	}
	_, err := t.subject.Score(t.ctx, outcome.State[:len(outcome.State)/2], 0, task.Test[0])
	require(err != nil, "it loaded half of a saved model without complaint")
}

func wideData(t *trial) {
	t.fit(t.ordinary())
	t.attempt(t.task(12, 30))
}

func constantColumn(t *trial) {
	t.fit(t.ordinary())
	task := t.ordinary()
	task.Train[0].SetCol(2, slices.Repeat([]float64{0.1}, task.Train[0].RawMatrix().Rows))
	t.attempt(task)
}

// withGaps blanks a cell in the training and the test rows of one view, and a whole row in those of the other.
func withGaps(t *trial) {
	task := t.ordinary()
	t.fit(task)
	if !t.subject.Spec().TakesGaps {
		return
	}
	for _, views := range [][]*mat.Dense{task.Train, task.Test} {
		views[0].Set(1, 0, math.NaN())
		views[1].SetRow(2, slices.Repeat([]float64{math.NaN()}, views[1].RawMatrix().Cols))
	}
	outcome := t.attempt(task)
	require(outcome.Failure == "", "it is declared to take gaps, but failed on some: %s", outcome.Failure)
}

// cancellation allows a quick fit to finish, but not to leave anything half done for the next.
func cancellation(t *trial) {
	before := t.fit(t.ordinary())
	ctx, cancel := context.WithCancel(t.ctx)
	cancel()
	_, err := t.subject.Fit(ctx, t.ordinary())
	require(err == nil || errors.Is(err, ctx.Err()), "%w", err)
	require(slices.EqualFunc(t.fit(t.ordinary()).Scores, before.Scores, equal), "a cancelled fit changed the next one")
}
