package steps

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var preprocessType = &workflow.StepType{
	Name: "preprocess", Ports: workflow.Input(workflow.Rows), Gives: workflow.Rows | workflow.Results,
	Settings: func(uint64) any { return &Preprocess{} },
	Result:   results.PreprocessJSON{},
}

// Preprocess adds operations to the recipes, and shows what they learn on all training rows.
type Preprocess struct {
	// Ops enter the key as the recipes, and the files of Export are no part of the result.
	Ops    []prep.Op `key:"ops" digest:"-" custom:"true" required:"true" help:"the operations, in order"`
	Export bool      `key:"export" digest:"-" help:"write the preprocessed views as CSV files"`

	node *step.Node
}

// Read reads the custom keys.
func (p *Preprocess) Read(r workflow.Reader) { p.Ops = r.Ops() }

// Bind implements [step.Step].
func (p *Preprocess) Bind(n *step.Node, problems *step.Problems) {
	p.node = n
	n.Source = n.Source.Then(p.Ops)
	for i, op := range p.Ops {
		problems.Add(fmt.Sprint("ops.", i), checkOperation(n.Source, op.Operation))
	}
	for view, recipe := range n.Source.Recipes {
		problems.Add("ops", checkComplete(n.Source, view, false))
		problems.Add("ops", recipe.CheckOrder())
		problems.Add("ops", checkDenseSize(n.Source, view, false))
		if err := recipe.CheckGuesses(); err != nil && n.Source.Data.Missing(view) > 0 {
			problems.Add("ops", err)
		}
	}
	for view := 0; view < len(n.Source.Recipes) && !problems.Any(); view++ {
		problems.Add("ops", checkRange(n.Source, view))
	}
}

// Names lists the exported views.
func (p *Preprocess) Names(views []string) (names []string) {
	if !p.Export {
		return nil
	}
	for _, view := range views {
		names = append(names, view+".csv")
	}
	return names
}

// Memory implements [step.Large].
func (p *Preprocess) Memory() local.Need {
	recipes := slices.Clone(p.node.Source.Recipes)
	for view, recipe := range recipes {
		if p.staysLarge(view) {
			recipes[view] = append(slices.Clip(recipe), &prep.TopVariance{Count: 1}) // Nothing becomes dense.
		}
	}
	f := footprintOf(p.node.Source.Data, fit.Pipeline{Recipes: recipes})
	return needOf(f.recipes(), f.working, "choose fewer features with `columns`, or fewer rows")
}

// Blank implements [step.Step].
func (p *Preprocess) Blank() results.Result { return &results.Preprocess{} }

// Describe implements [step.Step].
func (p *Preprocess) Describe(d cache.Description) (cache.Description, error) {
	return p.node.Source.Describe(d), nil
}

// Run implements [step.Step].
func (p *Preprocess) Run(ctx context.Context, env step.Env) (results.Result, error) {
	data, recipes := p.node.Source.Data, p.node.Source.Recipes
	result := &results.Preprocess{Samples: data.Train.Len(), Warnings: data.ConfoundWarnings(recipes)}
	return result, env.Runner.Do(ctx, func() error {
		for i, view := range data.Views {
			learnt, err := p.learn(i)
			if err != nil {
				return err
			}
			result.Views = append(result.Views, results.PreprocessView{Name: view.Name, Features: len(learnt.Names(view.Features))})
			result.Warnings = append(result.Warnings, recipes[i].Shortfalls(learnt, view.Name)...)
		}
		return nil
	})
}

// learn shares its work with the fits that follow, unless a view stays sparse to the end. A later step may have the filter that makes that small.
func (p *Preprocess) learn(view int) (prep.Fitted, error) {
	data, recipe := p.node.Source.Data, p.node.Source.Recipes[view]
	if p.staysLarge(view) {
		return data.Check(view, recipe)
	}
	prepared, err := data.PreprocessView(view, recipe)
	if err != nil {
		return nil, err
	}
	return prepared.Recipe, nil
}

func (p *Preprocess) staysLarge(view int) bool {
	data, recipe := p.node.Source.Data, p.node.Source.Recipes[view]
	return matrix.IsSparse(data.Train.X[view]) && len(recipe.WhileSparse()) == len(recipe) && !slices.ContainsFunc(recipe, prep.IsA[*prep.TopVariance])
}

// Files are the exports. They are made afresh, so that no table is copied into the cache.
func (p *Preprocess) Files() (files []results.File) {
	if !p.Export {
		return nil
	}
	data := p.node.Source.Data
	for i, view := range data.Views {
		name := view.Name + ".csv"
		files = append(files, results.File{Name: name, Write: func(w io.Writer) error {
			own := data.Train.Own(i)
			learnt, x, err := p.node.Source.Recipes[i].Learn(own.X[i], view.Features, own.Samples)
			if err != nil {
				return err
			}
			return results.Table(name, "id", own.IDs, learnt.Names(view.Features), matrix.Dense(x)).Write(w)
		}})
	}
	return files
}

// Show implements [step.Shown].
func (p *Preprocess) Show(shown *report.Step) {
	for _, op := range p.Ops {
		shown.Settings = append(shown.Settings, op.Operation.Name())
	}
}
