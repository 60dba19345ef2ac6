package workflow

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

// strategyKeys are the keys of a search that only some methods take, or that
// hold a number or a word.
type strategyKeys struct {
	Grid          any     `key:"param_grid" custom:"true" help:"the values to try for each parameter"`
	Distributions any     `key:"param_distributions" custom:"true" help:"for each parameter, a list or a distribution to draw from"`
	Iterations    int     `key:"n_iter" default:"10" min:"1" max:"100000" help:"the number of random candidates"`
	Candidates    any     `key:"n_candidates" default:"exhaust" help:"the number of random candidates in the first round, or exhaust"`
	Factor        float64 `key:"factor" default:"3" above:"1" help:"each round keeps one candidate in this many"`
	Resource      string  `key:"resource" default:"n_samples" help:"what grows from round to round: n_samples or an integer parameter"`
	Min           any     `key:"min_resources" help:"the first round's resource: a number, smallest (the default of halving-random) or exhaust (that of halving-grid)"`
	Max           any     `key:"max_resources" default:"auto" help:"the most that a round gets; auto is all rows"`
	Aggressive    bool    `key:"aggressive_elimination" help:"repeat the first round's resource until few enough candidates remain"`
	ErrorScore    string  `key:"error_score" default:"nan" help:"the score of a failed fit: a number, nan, or raise to stop"`
}

var (
	halvingKeys = []string{"factor", "resource", "min_resources", "max_resources", "aggressive_elimination"}
	// methodKeys start with the key that says what to vary.
	methodKeys = map[string][]string{
		"grid":           {gridKey},
		"random":         {distributionsKey, "n_iter"},
		"halving-grid":   append([]string{gridKey}, halvingKeys...),
		"halving-random": append([]string{distributionsKey, "n_candidates"}, halvingKeys...),
	}
)

// Read implements the method of the settings that embed a Search.
func (search *Search) Read(r Reader) {
	r.Folds("cv", &search.CV)
	r.Folds("outer_cv", search.OuterCV)
	o, keys := r.origin, &search.written
	own, known := methodKeys[search.Method]
	if !known {
		return // Reported already.
	}
	clean := o.mark()
	for _, key := range slices.Concat(methodKeys["halving-random"], []string{gridKey, "n_iter"}) {
		if o.value.get(key) != nil && !slices.Contains(own, key) {
			o.errorf(o.value.find(key).key, "method %s takes %s, not %s; change the key or the method", search.Method, strings.Join(own, ", "), key)
		}
	}
	if o.value.lacks(own[0]) && clean() {
		o.errorf(o.locate(own[0]), "missing %q (the values to try for each parameter)", own[0])
	}
	o.readErrorScore(keys.ErrorScore, search)

	strategy := &search.Strategy
	strategy.Random = own[0] == distributionsKey
	if search.Method == "random" {
		strategy.Draws = keys.Iterations
	} else if strings.HasPrefix(search.Method, "halving") {
		o.readHalving(keys, strategy)
		search.ReturnTrainScore = search.ReturnTrainScore || o.value.get("return_train_score") == nil
	}
	r.readSearched(search, own[0])
}

// checkSequential sees that all that is searched can differ by dimension.
func (p paramReader) checkSequential(at *node, strategy *tune.Strategy) {
	if strategy.Halving != nil {
		p.errorf(at, "a sequential search cannot use halving; use method grid or random")
	}
	for _, space := range strategy.Spaces {
		for _, name := range slices.Sorted(maps.Keys(space)) {
			base, _, _ := strings.Cut(name, tune.ViewSeparator)
			if param, _ := p.spec.Param(base); !param.PerDimension {
				p.errorf(at, "%s is the same in all dimensions of %s, so it cannot be tuned for each; fix its value, or remove sequential", base, p.spec.Name)
				return
			}
		}
	}
}

func (o origin) readErrorScore(text string, search *Search) {
	text = strings.Replace(strings.ToLower(text), ".nan", "nan", 1)
	if search.Raise = text == "raise"; search.Raise || text == "" {
		return
	}
	var err error
	if search.ErrorScore, err = strconv.ParseFloat(text, 64); err != nil || math.IsInf(search.ErrorScore, 0) {
		o.errorf(o.locate("error_score"), "error_score must be a number, nan or raise, not %q", text)
	}
}

func (o origin) readHalving(keys *strategyKeys, strategy *tune.Strategy) {
	h := &tune.Halving{Factor: keys.Factor, Resource: keys.Resource, Aggressive: keys.Aggressive}
	strategy.Halving = h
	if h.Resource == "n_samples" || h.Resource == "rows" {
		h.Resource = ""
	}
	var least, draws string
	h.Min, least = o.countOr("min_resources", keys.Min, "smallest", "exhaust")
	h.Exhaust = least == "exhaust" || keys.Min == nil && !strategy.Random
	h.Max, _ = o.countOr("max_resources", keys.Max, "auto")
	if strategy.Random {
		strategy.Draws, draws = o.countOr("n_candidates", keys.Candidates, "exhaust")
	}
	if h.Exhaust && draws == "exhaust" {
		o.errorf(o.locate("min_resources"), "min_resources and n_candidates cannot both be exhaust; give one a number")
	}
	if h.Resource != "" && h.Max == 0 {
		o.errorf(o.locate("max_resources"), "with %s as the resource, max_resources needs a number", h.Resource)
	}
}

// countOr reads a positive integer or one of some words.
func (o origin) countOr(key string, value any, words ...string) (count int, word string) {
	count, _ = value.(int)
	word, _ = value.(string)
	if word = strings.ToLower(word); value != nil && count < 1 && !slices.Contains(words, word) {
		o.errorf(o.locate(key), "%s must be a whole number above 0 or %s, not %v", key, strings.Join(words, " or "), value)
	}
	return count, word
}

// checkResource checks the parameter that grows, and adds it to an example.
func (p paramReader) checkResource(at *node, h *tune.Halving, example tune.Candidate) {
	target, ok := p.target(at, h.Resource, map[slot]string{})
	if ok && target.Param.Type != sdk.Int {
		p.errorf(at, "the resource must be n_samples or an integer parameter, and %s is neither", h.Resource)
	}
	for name := range example {
		if name == h.Resource || strings.HasPrefix(name, h.Resource+tune.ViewSeparator) {
			p.errorf(at, "%s is the resource, so it cannot be searched too", h.Resource)
		}
	}
	example[h.Resource] = h.Max
}
