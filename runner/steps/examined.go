package steps

import (
	"cmp"
	"context"

	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// modelStep is a fit or a search: a step that later steps take a model from.
type modelStep interface {
	base() *learner
	// chosen returns the model's parameters, once the step has a result.
	chosen() (sdk.Params, error)
	// chooser returns the way in which they were chosen, to be repeated on other data.
	chooser() (*tuning, error)
}

// examined is the model that a permutation test or a bootstrap looks into.
type examined struct {
	*learner
	input *Node
	model modelStep
	// tuned is set if a search chose the settings.
	tuned bool
	// blocks are those of the training rows. Groups that folds keep together
	// are related samples too, and stand in if the data set names no blocks.
	blocks []int
	groups string
}

func examine(n *Node) examined {
	input := n.Parents[0]
	model := input.kind.(modelStep)
	_, tuned := model.base().node.kind.(*search)
	e := examined{learner: model.base(), input: input, model: model, tuned: tuned}
	if e.blocks = e.data.blocks(e.data.Train); e.blocks == nil {
		if e.groups = cmp.Or(foldGroups(input), foldGroups(e.node)); e.groups != "" {
			e.blocks, _ = e.data.Train.Codes(e.groups) // The folds have reported any mistake.
		}
	}
	return e
}

func foldGroups(n *Node) string {
	var all []*workflow.CV
	switch settings := n.Settings.(type) {
	case *workflow.Fit:
		all = []*workflow.CV{settings.CV}
	case *workflow.Search:
		all = []*workflow.CV{&settings.CV, settings.OuterCV}
	}
	for _, cv := range all {
		if cv != nil && cv.Groups != "" {
			return cv.Groups
		}
	}
	return ""
}

// mostDimensions is the largest number that the model can turn out to have.
func (e examined) mostDimensions() (most int) {
	if !e.tuned {
		params, _ := e.model.chosen() // The workflow has checked them.
		return params.Dimensions()
	}
	t, _ := e.model.chooser()
	for _, candidate := range t.candidates {
		if params, err := t.resolve(t.inRound(candidate, t.rounds[len(t.rounds)-1])); err == nil {
			most = max(most, params.Dimensions())
		}
	}
	return most
}

// observe returns the model, fitting it only if the input has not.
func (e examined) observe(ctx context.Context, work *Work) (sdk.Params, *results.Fit, error) {
	params, err := e.model.chosen()
	if err != nil {
		return nil, nil, err
	}
	observed, _ := e.input.Result.(*results.Fit)
	if search, ok := e.input.Result.(*results.Search); ok {
		observed = search.Fit
	}
	if observed == nil {
		observed, err = e.fitWhole(ctx, work, params)
	}
	return params, observed, err
}
