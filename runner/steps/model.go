package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// bindEstimator returns the pipeline as it was written. It appends regress_out
// to the node's recipes for each parameter that names confounds.
func bindEstimator(n *step.Node, model workflow.Model, problems *step.Problems) fit.Pipeline {
	for _, param := range model.Estimator.Params {
		if param.Type != sdk.Confounds {
			continue
		}
		columns, _ := param.Check(model.Params[param.Name]) // The workflow has checked it.
		if columns != nil {
			op := &prep.RegressOut{Columns: columns.([]string)}
			n.Source = n.Source.Then([]prep.Op{{Operation: op}})
			problems.Add("params."+param.Name, checkOperation(n.Source, op))
		}
	}
	if model.Outcome != nil {
		problems.Add("outcome", bindOutcome(n, *model.Outcome))
	}
	_, err := model.Estimator.Family.Identity()
	problems.Add("estimator", err)
	return fit.Pipeline{Recipes: n.Source.Recipes, Estimator: model.Estimator, Params: model.Params, Seed: n.Flow.Seed}
}

// bindNeeds checks the views against all estimators that the model may turn out to have.
func bindNeeds(n *step.Node, problems *step.Problems) {
	sound := !problems.Any()
	for view := 0; view < len(n.Source.Recipes) && sound; view++ {
		problems.Add("input", checkComplete(n.Source, view, !takesGaps(n.Model)))
		problems.Add("input", checkDenseSize(n.Source, view, true))
	}
	bindAnnotations(n, problems)
}

func takesGaps(m *step.Model) bool {
	return !slices.ContainsFunc(m.Estimators(), func(e *catalog.Estimator) bool { return !e.TakesGaps })
}

// bindAnnotations gives them only to a model that takes them, so that editing them refits no other.
func bindAnnotations(n *step.Node, problems *step.Problems) {
	if !slices.ContainsFunc(n.Model.Estimators(), func(e *catalog.Estimator) bool { return e.TakesAnnotations }) {
		return
	}
	n.Source.Data = n.Source.Data.Annotated()
	for i, view := range n.Source.Data.Views {
		if op := n.Source.Recipes[i].Projection(); view.Annotations != nil && op != nil {
			problems.Add("input", fmt.Errorf("%s replaces the features of view %s, so %s cannot follow them; remove one of the two", op.Name(), view.Name, view.Annotations.File))
		}
	}
}

// fittedModel returns the model of a fit or search that is done, fitting it only if that has not.
func fittedModel(ctx context.Context, n *step.Node, env step.Env) (m infer.Model, err error) {
	m.Session = n.Session(env)
	if m.Pipeline, err = n.Model.Pipeline(); err != nil {
		return m, err
	}
	m.Fit = fitOf(n.Result)
	if m.Fit == nil {
		m.Fit, err = m.Session.Final(ctx, m.Pipeline)
	}
	return m, err
}

// dimensionsOf lists the numbers of dimensions that a node's model can turn out to have.
func dimensionsOf(n *step.Node) []int {
	if search := n.Model.Search; search != nil {
		return search.Settings.(*Search).plan.Dimensions()
	}
	pipeline, _ := n.Model.Pipeline() // The workflow has checked it.
	return []int{pipeline.Params.Dimensions()}
}

// perView returns the file name KIND_VIEW.csv for each kind of table and each view.
func perView(views []string, kinds ...string) (names []string) {
	for _, view := range views {
		for _, kind := range kinds {
			names = append(names, kind+"_"+view+".csv")
		}
	}
	return names
}
