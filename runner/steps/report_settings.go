package steps

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// describeStep gives the step's plain keys, and whatever its method Show adds.
func describeStep(n *step.Node) report.Step {
	shown := report.Step{Name: n.Name, Type: n.Type, Inputs: n.Inputs, Settings: workflow.Keys(n.Settings)}
	if n.Data != nil {
		shown.Data = n.Data.Name
	}
	recipes := n.Source.Recipes
	if n.Model != nil {
		recipes = chosen(n).Recipes
	}
	for _, recipe := range recipes {
		shown.Recipes = append(shown.Recipes, lists.Map(recipe, func(op prep.Operation) report.Operation {
			return report.Operation{Name: op.Name(), Options: workflow.Keys(op), Words: op.Traits().Words, Citation: op.Traits().Citation}
		}))
	}
	if settings, ok := n.Settings.(step.Shown); ok {
		settings.Show(&shown)
	}
	return shown
}

// chosen is the pipeline of a model that is done.
func chosen(n *step.Node) fit.Pipeline {
	pipeline, _ := n.Model.Pipeline() // Its step would have failed.
	return pipeline
}

// design is the usual name of a parameter that weighs the links between views.
const design = "design"

// showEstimator lists every parameter, and spells out those that a paper should give:
// any that is not at its default, a design, and those of each view, which penalties are.
func showEstimator(shown *report.Step, n *step.Node) {
	pipeline := chosen(n)
	estimator := pipeline.Estimator
	code, _ := estimator.Family.Identity() // Binding has checked it.
	shown.Estimator = estimatorTitle(estimator)
	shown.TakesGaps = estimator.TakesGaps
	shown.Citation = estimator.Citation
	shown.Settings = append(shown.Settings, "estimator: "+estimator.FullName(), fmt.Sprintf("plugin: %.12s", code))
	for _, param := range estimator.AllParams() {
		value := pipeline.Params[param.Name]
		shown.Settings = append(shown.Settings, param.Name+": "+results.FormatValue(value))
		usual, _ := param.Resolve(nil, len(pipeline.Recipes)) // A required one has no default.
		if param.Type == sdk.Links {
			shown.Links, _ = sdk.LinkMatrix(value, n.Source.Data.ViewNames()) // The workflow has checked it.
			continue
		}
		told := param.PerView || param.Name == design || isChoiceBesideLinks(estimator.Spec, param) || !reflect.DeepEqual(value, usual)
		if told && param.Name != sdk.LatentDimensions && param.Name != sdk.RandomState && param.Type != sdk.Confounds {
			values, perView := value.(sdk.PerView)
			if !perView {
				values = sdk.PerView{value}
			}
			if param.Type == sdk.String && slices.ContainsFunc(values, func(v any) bool { return v != nil }) {
				// The report calls what is unset automatic, which suits only numbers.
				values = lists.Map(values, func(v any) any { return cmp.Or[any](v, "unset") })
			}
			shown.Params = append(shown.Params, report.Param{Words: paramTitle(param), ByView: values})
		}
	}
}

// isChoiceBesideLinks finds a choice such as RGCCA's scheme, without which the links do not define the objective.
func isChoiceBesideLinks(spec sdk.Spec, param sdk.Param) bool {
	return len(param.Choices) > 0 && slices.ContainsFunc(spec.Params, func(p sdk.Param) bool { return p.Type == sdk.Links })
}

func estimatorTitle(e *catalog.Estimator) string {
	if e.Title == "" {
		return e.Name
	}
	return fmt.Sprintf("%s (%s)", e.Title, e.Name)
}

func paramTitle(param sdk.Param) string {
	return cmp.Or(param.Title, strings.ReplaceAll(param.Name, "_", " "))
}

// showSpace spells out what one space of a search tries.
func showSpace(space tune.Space, n *step.Node) (ranges []report.Range) {
	strategy := n.Model.Settings.Strategy
	estimators := n.Model.Estimators()
	if own, searched := space[tune.EstimatorName]; searched {
		estimators = lists.Map(own.Values, func(name any) *catalog.Estimator { return strategy.Estimators[name.(string)] })
	}
	for _, name := range slices.Sorted(maps.Keys(space)) {
		choice := space[name]
		shown := report.Range{Words: searchedTitle(name, estimators[0], n), Values: choice.Values}
		if name == tune.EstimatorName {
			shown.Values = lists.Map(estimators, func(e *catalog.Estimator) any { return estimatorTitle(e) })
		}
		if param, _ := estimators[0].Param(name); param.Type == sdk.Links {
			shown.Values = lists.Map(choice.Values, func(value any) any {
				links, _ := sdk.LinkMatrix(value, n.Source.Data.ViewNames()) // The workflow has checked it.
				return "one linking " + report.LinksInWords(links, n.Source.Data.ViewNames())
			})
		}
		if choice.Law != "" {
			shown.Values = []any{choice.Low, choice.High}
			shown.Drawn = map[string]string{tune.Uniform: "uniformly", tune.LogUniform: "log-uniformly", tune.RandInt: "as whole numbers"}[choice.Law]
		}
		if choice.Law == tune.RandInt {
			shown.Values[1] = choice.High - 1
		}
		ranges = append(ranges, shown)
	}
	return ranges
}

func searchedTitle(name string, estimator *catalog.Estimator, n *step.Node) string {
	views := n.Source.Data.ViewNames()
	title := name
	target, err := tune.FindTarget(estimator.Spec, name, views)
	option, isOption := tune.ParseOption(name)
	switch {
	case isOption:
		places, _ := option.Places(n.Source.Recipes, views) // Binding has checked it.
		view := slices.IndexFunc(places, func(at int) bool { return at >= 0 })
		title = cmp.Or(n.Source.Recipes[view][places[view]].Traits().Option, option.Key)
		if option.View != "" {
			title += " for " + views[view]
		}
	case err == nil && target.View == tune.AllViews:
		title = paramTitle(target.Param)
	case err == nil:
		title = paramTitle(target.Param) + " for " + views[target.View]
	}
	return title
}
