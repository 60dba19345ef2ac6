package workflow

import (
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

// The keys that say what a search varies.
const (
	gridKey          = "param_grid"
	distributionsKey = "param_distributions"
)

// checkSpaces refuses too few or too many candidates under one of those keys.
func (p paramReader) checkSpaces(key string, n *node, spaces []tune.Space) {
	if n != nil && spaces == nil {
		p.errorf(n, "%s is an empty list; give a map from parameters to lists of values", key)
	}
	if key == gridKey && tune.Size(spaces) > tune.MaxCandidates {
		p.errorf(n, "%s is over the limit of %d candidates", key, tune.MaxCandidates)
	}
}

// space reads one map, but for its estimators.
func (p paramReader) space(key string, n *node, strategy *tune.Strategy) tune.Space {
	space, taken := tune.Space{}, map[slot]string{}
	for _, e := range p.entries(key, n) {
		name := e.key.text
		if name == tune.EstimatorName {
			if len(e.value.list()) == 0 {
				p.errorf(e.key, "%s has no values to try", name)
			}
			continue
		}
		find := p.target
		_, isOption := tune.ParseOption(name)
		if isOption {
			find = p.option
		}
		target, ok := find(e.key, name, taken)
		if isOption {
			strategy.Allow(name, target.Param.Range)
		}
		switch {
		case !ok:
		case target.Param.Type == sdk.Confounds:
			p.errorf(e.key, "%s names confounds, which cannot be searched; move it to params", name)
		case len(e.value.list()) == 0:
			p.errorf(e.key, "%s has no values to try", name)
		case e.value.kind == mapNode && key == distributionsKey:
			space[name] = p.distribution(e, target.Param)
		case e.value.kind == mapNode && len(e.value.entries) == 1 && slices.Contains(tune.Laws, e.value.entries[0].key.text):
			p.errorf(e.value, "a grid takes lists of values; to draw %s at random, use method: random with %s", name, distributionsKey)
		case e.value.kind == mapNode && target.Param.PerView && target.View == tune.AllViews:
			p.errorf(e.value, "%s must be a list of values, not a map; to search one view, write %s%sVIEW",
				name, name, tune.ViewSeparator)
		default:
			var values []any
			for _, item := range e.value.list() {
				values = append(values, p.value(name, target, item))
			}
			space[name] = tune.Choice{Values: values}
		}
	}
	return space
}

// option interprets a name such as pca.components. Whether the input's recipe has it shows once the steps are bound.
func (p paramReader) option(key *node, name string, taken map[slot]string) (target tune.Target, ok bool) {
	option, _ := tune.ParseOption(name)
	operation, params := p.optionsOf(&node{line: key.line, column: key.column, text: option.Operation})
	at := slices.IndexFunc(params, func(param sdk.Param) bool { return param.Name == option.Key })
	switch {
	case operation == "":
		return target, false
	case len(params) == 0:
		p.errorf(key, "%s has no options to search; compare recipes with matrix instead", operation)
		return target, false
	case at < 0:
		p.errorf(key, "%s has no option %q; %s", operation, option.Key, suggest.Hint(option.Key, lists.Map(params, func(param sdk.Param) string { return param.Name })))
		return target, false
	}
	target = tune.Target{Param: params[at], View: tune.AllViews}
	target.Param.PerView = false
	target.Param.Required = true
	if option.View != "" && p.views != nil {
		var err error
		if target.View, err = tune.FindView(option.View, p.views); err != nil {
			p.errorf(key, "%s: %w", name, err)
			return target, false
		}
	}
	s := slot{operation + "." + option.Key, target.View}
	if other, twice := taken[s]; twice && p.views != nil {
		p.errorf(key, "%s and %s set the same option; keep one", other, name)
	}
	taken[s] = name
	return target, true
}

// optionsOf returns an operation's name and options, or "" if it cannot be searched.
func (p paramReader) optionsOf(key *node) (name string, options []sdk.Param) {
	if isExternal(key.text) {
		if found := p.loader.findExternal(p.reporter, key); found != nil {
			return found.FullName(), found.Params
		}
		return "", nil
	}
	operation := p.loader.findOperation(p.reporter, key)
	switch {
	case operation == nil:
		return "", nil
	case prep.Recipe{operation}.Covariates() != nil:
		p.errorf(key, "%s cannot be searched: the confounds are part of the question, and the test allows for them", operation.Name())
		return "", nil
	}
	return operation.Name(), lists.Map(fieldsOf(operation), func(f field) sdk.Param { return f.Param })
}

// distribution reads a map such as {uniform: [0, 1]}.
func (p paramReader) distribution(e entry, param sdk.Param) (choice tune.Choice) {
	name := e.key.text
	if len(e.value.entries) != 1 || len(e.value.entries[0].value.list()) != 2 {
		p.errorf(e.value, "%s must be a list of values, or one of %s with [low, high]", name, strings.Join(tune.Laws, ", "))
		return choice
	}
	law, bounds := e.value.entries[0].key, e.value.entries[0].value
	choice.Law = strings.ToLower(law.text)
	switch {
	case !slices.Contains(tune.Laws, choice.Law):
		p.errorf(law, "unknown distribution %q; %s", law.text, suggest.Hint(law.text, tune.Laws))
		return choice
	case param.Type != sdk.Float && param.Type != sdk.Any && (param.Type != sdk.Int || choice.Law != tune.RandInt):
		p.errorf(law, "%s cannot draw %s, whose type is %s; give a list of values or, for an integer, %s", choice.Law, name, param.Type, tune.RandInt)
		return choice
	}
	clean, bound := p.mark(), sdk.Param{Type: sdk.Float, Required: true}
	if choice.Law == tune.RandInt {
		bound.Type = sdk.Int
	}
	for i, end := range []*float64{&choice.Low, &choice.High} {
		switch value := p.check("a bound of "+name, bound, bounds.items[i]).(type) {
		case int:
			*end = float64(value)
		case float64:
			*end = value
		}
	}
	least, most := choice.Extremes()
	switch {
	case !clean():
	case choice.Low >= choice.High:
		p.errorf(bounds, "the bounds of %s must be [low, high], with low under high", name)
	case choice.Law == tune.LogUniform && choice.Low <= 0:
		p.errorf(bounds, "the bounds of %s must be above 0 for %s", name, choice.Law)
	case !param.Range.Contains(least) || !param.Range.Contains(most):
		p.errorf(bounds, "%s must be %s, so narrow its bounds", name, param.Range)
	}
	return choice
}
