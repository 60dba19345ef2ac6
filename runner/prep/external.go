package prep

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

func init() { registerStage("plugin", &ExternalStage{}) }

// Service carries out one operation of a plugin. Its errors are the operation's own, unless they are a [Fault].
type Service interface {
	// Learn may give a transient state if save is not set, or if the plugin cannot do otherwise.
	Learn(options map[string]any, x *mat.Dense, features []string, samples []*table.Column, save bool) (Learnt, error)
	// Apply returns so many columns.
	Apply(state State, x *mat.Dense, samples []*table.Column, columns int) (*mat.Dense, error)
}

// Learnt is a plugin's answer to some training rows.
type Learnt struct {
	State
	// Rows are those rows as it leaves them, and Names any names of their columns.
	Rows            *mat.Dense
	Names, Warnings []string
}

// State is what a plugin has learnt.
type State struct {
	Data []byte `cbor:"state"`
	// Transient is set if it is good only for this run. It is never read from a file.
	Transient bool `cbor:"-"`
}

// Fault is a plugin's crash, bug or interruption. It says nothing of the rows, so it must not be cached as a fold that failed.
type Fault struct{ Err error }

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }

// IsFault reports whether an error holds a [Fault].
func IsFault(err error) bool {
	_, is := errors.AsType[Fault](err)
	return is
}

// Source names a plugin's operation, and the code behind it.
type Source struct {
	Family    string `cbor:"family"`
	Operation string `cbor:"operation"`
	Code      string `cbor:"code"`
}

// Name is that in a workflow.
func (s Source) Name() string { return s.Family + "/" + s.Operation }

// External is a plugin's operation. It counts as nonlinear, and as mixing the features.
type External struct {
	Source
	// Options have their defaults filled in.
	Options map[string]any
	// Covariates is nil unless it reads columns of the samples.
	Covariates *Covariates
	// Words, Citation and Missing are as in [Traits], and Summary is the help.
	Words, Citation, Summary string
	Missing                  Missing
	// Service follows from the source.
	Service Service `digest:"-" json:"-"`
}

// Reading declares the columns of samples that the operation reads, and those of them whose numbers are labels.
func (op *External) Reading(columns, categorical []string) {
	op.Covariates = &Covariates{Columns: columns, Categorical: categorical, plugin: op.Name()}
}

// Help implements [Operation].
func (op *External) Help() string { return op.Summary }

// Traits implements [Operation].
func (op *External) Traits() Traits {
	words := op.Words
	if words == "" {
		words = "transformed by " + op.Operation
	}
	return Traits{Words: words, Citation: op.Citation, Missing: op.Missing}
}

func (op *External) reads() *Covariates { return op.Covariates }

func (op *External) withOption(key string, value any) *External {
	changed := *op
	changed.Options = maps.Clone(op.Options)
	changed.Options[key] = value
	return &changed
}

func (op *External) learn(in input) (Stage, error) {
	stage, _, err := op.learnWithRows(in)
	return stage, err
}

// learnWithRows saves a second call to the plugin.
func (op *External) learnWithRows(in input) (Stage, *mat.Dense, error) {
	stage := &ExternalStage{Source: op.Source, In: in.x.RawMatrix().Cols, Fills: op.Missing == Fills, service: op.Service}
	if op.Covariates != nil {
		stage.Reads = op.Covariates.Names(in.samples)
	}
	samples, err := findLabels(in.samples, stage.Reads)
	if err != nil {
		return nil, nil, err
	}
	features := in.done.Names(in.features)
	learnt, err := op.Service.Learn(op.Options, in.x, features, samples, in.purpose == ForModel)
	if err != nil {
		return nil, nil, err
	}
	stage.State = learnt.State
	stage.Out = learnt.Rows.RawMatrix().Cols
	stage.warnings = learnt.Warnings
	if stage.Fills && learnt.Names == nil && stage.Out == stage.In {
		learnt.Names = features // An imputer's columns are the features, and later regressions must know its guesses.
	}
	stage.Kept = placesIn(features, learnt.Names)
	if stage.Kept == nil {
		stage.Names = learnt.Names
	}
	return stage, learnt.Rows, nil
}

func (op *External) shortfalls(learnt Stage, view string) []string {
	return lists.Map(learnt.(*ExternalStage).warnings, func(warning string) string { return fmt.Sprintf("%s in view %s: %s", op.Name(), view, warning) })
}

// placesIn is nil unless some names are among all, in the same order.
func placesIn(all, some []string) (places []int) {
	for j, name := range all {
		if len(places) < len(some) && some[len(places)] == name {
			places = append(places, j)
		}
	}
	if len(places) < len(some) {
		return nil
	}
	return places
}

// ExternalStage is a learnt [External]. One that was stored needs [ExternalStage.Connect].
type ExternalStage struct {
	Source
	State
	// In and Out count the columns. If those that come out have the names of some that went in, Kept lists which. Otherwise they have any Names.
	In    int      `cbor:"in"`
	Out   int      `cbor:"out"`
	Kept  []int    `cbor:"kept"`
	Names []string `cbor:"names"`
	// Reads are columns of the samples.
	Reads []string `cbor:"reads"`
	Fills bool     `cbor:"fills"`

	service  Service
	warnings []string
}

// Connect gives the stage its plugin.
func (s *ExternalStage) Connect(service Service) { s.service = service }

func (s *ExternalStage) effect() effect {
	e := effect{kept: s.Kept, names: s.Names, prefix: s.Operation, reads: s.Reads}
	if len(s.Kept) == s.In {
		e.sameColumns, e.kept = true, nil
	}
	return e
}

func (s *ExternalStage) width(in int) (int, bool) {
	// Numbered columns are named without anything in the file to back their count.
	const mostColumns = 1 << 24
	fits := in == s.In && s.Out > 0 && s.Out <= mostColumns && (s.Names == nil || len(s.Names) == s.Out)
	if s.Kept != nil {
		_, selects := (&Selection{s.Kept}).width(in)
		fits = fits && selects && len(s.Kept) == s.Out
	}
	return s.Out, fits
}

func (s *ExternalStage) apply(in input) (matrix.Matrix, error) {
	if s.service == nil {
		return nil, fmt.Errorf("the plugin of %s is not here", s.Name())
	}
	samples, err := findLabels(in.samples, s.Reads)
	if err != nil {
		return nil, err
	}
	for _, column := range samples {
		if slices.Contains(column.Text, "") {
			return nil, fmt.Errorf("%s reads %q, which some samples of %s lack; fill it in, or leave them out", s.Name(), column.Name, in.samples.File)
		}
	}
	rows, err := s.service.Apply(s.State, in.x, samples, s.Out)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name(), err)
	}
	return rows, nil
}

// checkGuessesKnown refuses to take confounds out of rows in which a plugin's guesses at gaps can no longer be told from measurements.
// A guess lacks its sample's own confounds, so samples with gaps would get alike residuals in every view.
func (in input) checkGuessesKnown() error {
	for _, stage := range in.done.Externals() {
		if stage.Fills && !matrix.Finite(in.raw) && in.done.Origins(matrix.Width(in.raw)) == nil {
			return fmt.Errorf("the gaps that %s filled are mixed into new columns, and would pass for measurements; put this operation before it", stage.Name())
		}
	}
	return nil
}

// Externals lists the stages that plugins carry out.
func (f Fitted) Externals() (stages []*ExternalStage) {
	for _, stage := range f {
		if external, ok := stage.(*ExternalStage); ok {
			stages = append(stages, external)
		}
	}
	return stages
}

// Reconnect gives stored stages the plugins of the recipe from which they were learnt.
func (f Fitted) Reconnect(r Recipe) {
	for i, op := range r {
		if external, ok := op.(*External); ok {
			f[i].(*ExternalStage).Connect(external.Service)
		}
	}
}
