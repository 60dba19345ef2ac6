package starter

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
)

// page collects a workflow's lines. The user's text reaches it only through [quote] or [printable].
type page struct{ strings.Builder }

func (w *page) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

var (
	plainText = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)
	keyword   = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// quote writes text as a YAML scalar on one line, which is safe in a comment
// too. Go's escapes are all YAML's, and cover every kind of line break.
func quote(text string) string {
	if plainText.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func list[T any](values []T, format func(T) string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = format(value)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func render(s *study, p *plan) string {
	w := &page{}
	where := "in the folder where you ran `ccaflow init`, since paths start from this file"
	if !slices.ContainsFunc(s.inputs(), func(in *input) bool { return !filepath.IsAbs(in.Path) }) {
		where = "in any folder"
	}
	w.line("# Save this as study.yaml %s.\n# Then: ccaflow run study.yaml\nversion: 1", where)
	w.data(s, p)
	w.line("\nsteps:")
	w.preprocess(s, p)
	if s.outcome != nil {
		w.signature(s, p)
	} else {
		w.model(s, p)
	}
	w.test(p)
	w.line("  summary:\n    type: report")
	return w.String()
}

func (w *page) data(s *study, p *plan) {
	rows := s.data.Train.Len() + s.data.Holdout.Len()
	w.line("\ndata:\n  study:  # %d samples", rows)
	for _, note := range slices.Concat(s.data.Notes, s.data.Warnings) {
		w.line("    # Note: %s", printable(note))
	}
	w.line("    views:")
	for v, width := range s.widths() {
		w.source("      ", s.views[v].name, s.views[v], fmt.Sprintf("features: %d", width))
	}
	if s.samples != nil {
		why := "describes the samples"
		if s.samples.Labels != "" {
			why = "no view, as " + s.samples.Labels
		}
		w.source("    ", "samples", s.samples, why)
	}
	w.where(s)
	w.relations(s)
	switch s.joining {
	case dataset.Inner:
		w.line("    join: inner  # the ids only partly overlap, so keep those that all files have")
	case dataset.Outer:
		w.line("    join: outer  # over a tenth of the samples lack a view, so use each with the views that it has")
	}
	if s.loose {
		w.line("    match_ids: loose  # the files spell some ids differently, as R does")
	}
	if p.holdout > 0 {
		w.line("    holdout: {fraction: %g}  # rows are plenty, and testing on some is far quicker than repeating the search", p.holdout)
	}
}

// printable keeps a sentence that may hold the user's text on one line.
func printable(text string) string {
	return strings.Map(func(char rune) rune {
		if strconv.IsPrint(char) {
			return char
		}
		return ' '
	}, text)
}

func (w *page) source(indent, name string, in *input, comment string) {
	if len(setKeys(in.Source)) == 1 && in.beside == nil {
		w.line("%s%s: %s  # %s", indent, quote(name), quote(in.Path), comment)
		return
	}
	w.line("%s%s:  # %s", indent, quote(name), comment)
	if in.beside == nil {
		w.keys(indent+"  ", in)
		return
	}
	for _, part := range in.tables() {
		w.keys(indent+"  - ", part)
	}
}

// keys writes those of a table, the first after a lead and the others under it.
func (w *page) keys(lead string, in *input) {
	for _, k := range setKeys(in.Source) {
		if k.name == "id" && in.MoreID != nil {
			k.value = list(append([]string{in.ID}, in.MoreID...), quote)
		}
		reasons := lists.Map(in.Why[k.name], printable)
		if k.name == "sample_pattern" && len(in.OtherPatterns) > 0 {
			reasons = append(reasons, "check the choice, as the file also has "+list(in.OtherPatterns, quote))
		}
		w.line("%s%s: %s%s", lead, k.name, k.value, remark(len(reasons) > 0, strings.Join(reasons, "; ")))
		lead = strings.Repeat(" ", len(lead))
	}
}

func (w *page) model(s *study, p *plan) {
	estimator := "rCCA  # CCA with shrinkage c, from 0 (plain CCA) to 1 (PLS)"
	if len(s.views) > 2 {
		estimator = "MCCA  # CCA of several views, with shrinkage c from 0 (none) to 1"
	}
	if p.folds == 0 {
		w.line("  model:\n    type: fit\n    input: clean\n    estimator: %s", estimator)
		w.line("    params: {latent_dimensions: 1, c: 0.9}  # fixed, as too few rows differ to cross-validate")
		return
	}
	w.line("  tuned:\n    type: search\n    input: clean\n    estimator: %s", estimator)
	w.line("    params: {latent_dimensions: %d}%s", p.dimensions, remark(p.dimensions < mostDimensions, "these rows and features support no more"))
	w.line("    param_grid: {c: %s}%s", list(p.shrinkage, func(c float64) string { return fmt.Sprint(c) }),
		remark(p.wide, "never 0, as a view has many features for its rows"))
	few := remark(p.folds < 5, "few folds, so that each has enough rows to test")
	if p.repeats > 1 {
		w.line("    cv: {folds: %d, repeats: %d}%s", p.folds, p.repeats, cmp.Or(few, "  # repeated, so that a weak dimension does not hang on one split"))
	} else {
		w.line("    cv: %d%s", p.folds, few)
	}
	w.line("  model:\n    type: fit\n    input: tuned")
}

func remark(applies bool, text string) string {
	if !applies {
		return ""
	}
	return "  # " + text
}

func (w *page) test(p *plan) {
	if p.permutations == 0 {
		w.line("  # There are too few rows for a permutation test.")
		return
	}
	w.line("  test:\n    type: permtest\n    input: model")
	cost := ""
	if p.folds > 0 && p.holdout == 0 {
		cost = "; each repeats the search"
	}
	w.line("    n_permutations: %d  # p can be as small as %g%s", p.permutations, 1/float64(p.permutations+1), cost)
	if p.skipFeatures {
		w.line("    features: false  # testing them takes a fit per permutation, which is slow at this size")
	}
}
