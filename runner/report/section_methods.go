package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

const (
	efron       = "Efron, B. (1979). Bootstrap methods: another look at the jackknife. Annals of Statistics, 7, 1-26."
	hastie      = "Hastie, T., Buja, A. and Tibshirani, R. (1995). Penalized discriminant analysis. Annals of Statistics, 23, 73-102."
	holm        = "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics, 6, 65-70."
	jamieson    = "Jamieson, K. and Talwalkar, A. (2016). Non-stochastic best arm identification and hyperparameter optimization. AISTATS, 240-248."
	meinshausen = "Meinshausen, N. and Bühlmann, P. (2010). Stability selection. Journal of the Royal Statistical Society B, 72, 417-473."
	nadeau      = "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning, 52, 239-281."
	westfall    = "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. Wiley."
	winkler2015 = "Winkler, A. M., Webster, M. A., Vidaurre, D., Nichols, T. E. and Smith, S. M. (2015). Multi-level block permutation. NeuroImage, 123, 253-268."
)

// writer composes paragraphs, and numbers their references.
type writer struct {
	sentences, references []string
}

func (w *writer) say(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(w.sentences, sentence) {
		w.sentences = append(w.sentences, sentence)
	}
}

func (w *writer) cite(reference string) string {
	if reference == "" {
		return ""
	}
	if !slices.Contains(w.references, reference) {
		w.references = append(w.references, reference)
	}
	return fmt.Sprintf(" [%d]", 1+slices.Index(w.references, reference))
}

func methodsSection(study Study, leading, others []*model) block {
	s, w := block{Title: "Methods"}, &writer{}
	for _, m := range slices.Concat(leading, others) {
		w.sentences = nil
		w.data(m)
		w.model(m)
		w.prediction(m)
		for _, t := range m.tests {
			w.test(t)
		}
		if b := m.bootstrap; b != nil {
			w.say("Loadings were given %s percentile intervals from %s%s, each repeating the preprocessing and the fit with fixed settings.",
				percent(b.Level), counted(b.Resamples, "bootstrap resample"), w.cite(efron))
			if slices.ContainsFunc(b.Views, func(v results.BootstrapView) bool { return v.WeightsLower != nil }) {
				w.say("So were the weights. A bootstrap ratio is a weight over its standard deviation in those resamples.")
			}
			if slices.ContainsFunc(b.Views, func(v results.BootstrapView) bool { return v.Frequency != nil }) {
				w.say("Selection frequencies come from as many half-samples%s.", w.cite(meinshausen))
			}
			w.say("Split-half reliability is the median correlation between the loadings of two disjoint halves of the samples.")
		}
		w.associations(m.source.Associations)
		w.say("The analysis used ccaflow %s with seed %d.", study.Version, study.Seed)
		s.Blocks = append(s.Blocks, block{Title: m.title(), Folded: slices.Contains(others, m), Paragraphs: []string{strings.Join(w.sentences, " ")}})
	}
	for _, step := range study.Steps {
		if c, ok := step.Result.(*results.Comparison); ok {
			w.sentences = nil
			for _, ranking := range c.Rankings {
				w.say("Models of the data set %s were compared by their %s under the same %s, with any search repeated inside each fold.", quoted(ranking.Data), scoringName(ranking.Scoring), ranking.Folds)
			}
			w.say("Differences from the best were given paired 95%% intervals, corrected for the overlap of training samples%s.", w.cite(nadeau))
			s.Blocks = append(s.Blocks, block{Title: step.Name, Paragraphs: []string{strings.Join(w.sentences, " ")}})
		}
	}
	if w.references != nil {
		s.Blocks = append(s.Blocks, block{Title: "References", Paragraphs: lists.Map(lists.Range(len(w.references)), func(i int) string {
			return fmt.Sprintf("[%d] %s", i+1, w.references[i])
		})})
	}
	return s
}

func (w *writer) data(m *model) {
	views := lists.Map(m.data.Views, func(v ViewSummary) string {
		return fmt.Sprintf("%s (%s)", quoted(v.Name), counted(v.Features, "feature"))
	})
	if m.oneView() {
		views = append(views, "the outcome "+m.outcome())
	}
	w.say("We related %s in %s.", series(views), counted(m.data.Samples, "sample"))
	w.incomplete(m)
	if m.data.HeldOut > 0 {
		w.say("A further %s were held out from all preprocessing, tuning and fitting.", integer(m.data.HeldOut))
	}
	recipes := lists.Map(m.steps[0].Recipes, func(ops []Operation) string {
		return strings.Join(lists.Map(ops, func(op Operation) string { return op.Words + w.cite(op.Citation) }), ", then ")
	})
	distinct := slices.Compact(slices.Clone(recipes))
	for v, recipe := range recipes {
		if len(distinct) == 1 && v == 0 && recipe != "" {
			w.say("Features were %s.", recipe)
		} else if len(distinct) > 1 && recipe != "" {
			w.say("Features of %s were %s.", quoted(m.data.Views[v].Name), recipe)
		}
	}
}

func (w *writer) model(m *model) {
	first := m.steps[0]
	w.say("We fitted %s%s with %s.", first.Estimator, w.cite(first.Citation), counted(m.dimensions(), "dimension"))
	for _, view := range m.views {
		if view.Reduction != nil {
			w.say("For %s, it was given %s in place of the %s, and its settings concern those.",
				quoted(view.Name), counted(len(view.Inputs), "component"), counted(len(view.Reduction.Features), "feature"))
		}
	}
	w.links(first.Links, m.data.Views)
	if settings := paramsInWords(first.Params, m.data.Views); settings != nil {
		w.say("The %s; other settings were at their defaults.", strings.Join(settings, ", the "))
	}
	if first.Links != nil && slices.ContainsFunc(first.Params, Param.isAuto) {
		w.say("A shrinkage of auto was estimated from the training samples for each dimension%s.", w.cite(schafer))
	}
	if s := m.search; s != nil {
		method := strings.TrimPrefix(s.Method, "halving-") + " search"
		if s.Rounds != nil {
			method += " with successive halving" + w.cite(jamieson)
		}
		w.say("The settings were chosen among %s by %s, maximising the %s under %s; each fold learnt any preprocessing from its own training samples.",
			counted(s.Candidates(), "candidate"), method, scoringName(s.Scoring), first.Folds)
		opening := "The search covered"
		for _, space := range slices.DeleteFunc(slices.Clone(first.Searched), func(space []Range) bool { return space == nil }) {
			w.say("%s %s.", opening, series(lists.Map(space, Range.inWords)))
			opening = "It also covered"
		}
		if s.Sequential {
			w.say("Dimensions were tuned one after another.")
		}
		if s.OneSE {
			w.say("The winner had the fewest %s among the candidates within one standard error of the best.", keptNoun(s))
		}
		if s.Nested != nil {
			w.say("The whole search was evaluated by an outer %s.", first.OuterFolds)
		}
	}
	for _, step := range m.steps {
		if fit, ok := step.Result.(*results.Fit); ok && fit == m.fit && fit.CV != nil {
			what := "Correlations were"
			if m.oneView() {
				what = "Accuracy was"
			}
			w.say("%s estimated by %s.", what, step.Folds)
		}
	}
}

func (w *writer) prediction(m *model) {
	for _, a := range m.accuracies() {
		method := "ridge regression"
		if a.Truth.Labelled() {
			method = "penalised discriminant analysis" + w.cite(hastie) + ", with equally likely classes,"
		}
		scores := "scores of the views that a sample had"
		if m.oneView() {
			scores = "scores"
		}
		w.say("We predicted %s by %s on the standardised %s, learning that from the training samples alone.", m.outcome(), method, scores)
		if a.Truth.IsSurvival() {
			w.survival(a.Truth.Survival)
		}
		w.intervals(a)
	}
	for _, e := range m.evaluations {
		w.say("The model was applied, as fitted, to %s of the data set %s, and tested there with %s of their scores or outcomes.",
			counted(len(e.IDs), "sample"), quoted(e.Data), counted(e.Test.Permutations, "permutation"))
	}
}

func (w *writer) associations(all []results.Association) {
	if all == nil {
		return
	}
	var columns []string
	for _, a := range all {
		columns = lists.AppendNew(columns, a.Column)
	}
	w.say("%s were related to %s by permutation tests of studentised products%s, "+
		"with Holm's adjustment over all dimensions and variables%s.", associatedScores(all), series(columns), w.cite(results.DiCiccio), w.cite(holm))
	for _, a := range all {
		if a.Survival {
			w.say("For %s, the variable was the tested samples' martingale residual%s.", a.Column, w.cite(therneau))
		}
		if how := exchangeWords[a.Exchange]; how != "" && finite(a.PValue) {
			w.say("For %s, %s.", a.Column, how)
		}
	}
}

// quote says a method's own sentences.
func (w *writer) quote(sentences ...results.Sentence) {
	for _, sentence := range sentences {
		w.say("%s%s%s.", sentence.Text, w.cite(sentence.Citation), sentence.Rest)
	}
}

func (w *writer) test(t test) {
	if t.PValues == nil {
		w.say("Significance was assessed with %s.", counted(t.Permutations, "permutation"))
	} else {
		w.say("Significance was assessed by a %s with %s, the statistic being %s%s.", t.Words.Title, counted(t.Permutations, "permutation"), t.Words.Statistic, w.cite(t.Words.Citation))
	}
	w.quote(t.Words.Design...)
	if t.Outcome != nil {
		w.say("The prediction of %s was tested by permuting it alone, the statistic being its studentised product with the test samples' predictions.", t.Outcome.Name)
		if how := outcomeWords[t.Outcome.Exchange]; how != "" {
			w.say("It was %s.", how)
		}
		if t.Outcome.Survival {
			w.say("Each time moved together with its event, and the statistic took the tested samples' martingale residuals%s.", w.cite(therneau))
		}
		if t.Outcome.OwnFolds {
			w.say("The folds for that were not stratified by it.")
		}
	}
	if t.PValues == nil {
		return
	}
	w.quote(t.Words.Details...)
	if t.ValidDimensions() > 1 {
		w.say("Each p-value was raised to the largest among earlier dimensions.")
	}
	w.exchange(t)
	if t.Overall != nil {
		w.say("An overall test of any linear link used the same samples and permutations. It combined, by Tippett's rule%s, the statistic of the first dimension "+
			"of MCCA with one that adds up all dimensions, on views that were whitened with the shrinkage of Schäfer and Strimmer%s.", w.cite(winkler2016), w.cite(schafer))
		if t.Overall.Conditional {
			w.say("It was conditional on the preprocessing that the search chose.")
		}
	}
	if t.WithinBlocks {
		w.say("The test concerns differences within blocks, whose means were removed.")
	}
	if t.Confounded {
		w.quote(t.Words.Confounds)
	}
	if t.Views != nil && t.Statistics != nil {
		w.say("Features were tested by their studentised product with the other views' test scores, against each permutation's largest over all features and significant dimensions%s.", w.cite(westfall))
	} else if t.Views != nil {
		w.say("Features were tested by their correlation with the other views' scores, against each permutation's largest over all features and dimensions%s, with the settings held fixed.", w.cite(westfall))
	}
}

const (
	winkler2016 = "Winkler, A. M., Webster, M. A., Brooks, J. C., Tracey, I., Smith, S. M. and Nichols, T. E. (2016). Non-parametric combination and related permutation tests for neuroimaging. Human Brain Mapping, 37, 1486-1511."
	schafer     = "Schäfer, J. and Strimmer, K. (2005). A shrinkage approach to large-scale covariance matrix estimation and implications for functional genomics. Statistical Applications in Genetics and Molecular Biology, 4, 32."
)

var outcomeWords = map[string]string{
	"whole":  "permuted among whole blocks",
	"within": "moved only within blocks",
	"both":   "permuted within blocks, and among blocks of equal size",
	"time":   "shifted round in time",
}

// exchange says how a test moved the samples.
func (w *writer) exchange(t test) {
	inside := "permuted"
	if t.Shifted {
		inside = "shifted round in time"
	}
	switch {
	case t.BlockSigns:
		w.say("Since blocks differ in size, the residuals of each were given a random sign in place of being exchanged%s.", w.cite(winkler2015))
	case t.Exchange == "within":
		w.say("Samples were %s within blocks%s.", inside, w.cite(winkler2015))
	case t.Exchange == "both":
		w.say("Whole blocks of equal size were exchanged, and samples were %s within them%s.", inside, w.cite(winkler2015))
	case t.Exchange == "whole":
		w.say("Whole blocks of equal size were exchanged%s.", w.cite(winkler2015))
	case t.Exchange == "time":
		w.say("Each permutation shifted a view round in time.")
	case t.Exchange == "table":
		w.say("The permutations were supplied with the data.")
	}
	if t.Shifted && t.Statistics != nil && t.Exchange != "both" {
		w.say("Products were added up over runs of neighbouring samples.")
	}
}
