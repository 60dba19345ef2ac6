package workflow

import (
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

type dataKeys struct {
	Views       []dataset.ViewSpec  `key:"views" custom:"true" required:"true" help:"tables of the same samples, by name; one is enough for a model with an outcome"`
	Samples     *table.Source       `key:"samples" custom:"true" help:"a table of confounds, groups and labels"`
	Annotations []dataset.ViewSpec  `key:"annotations" custom:"true" help:"for any of the views, a table with a row per feature, for estimators that take it"`
	Where       []dataset.Condition `key:"where" custom:"true" help:"keep the rows with these values, or within min and max, in columns of samples or of the views"`
	Blocks      string              `key:"blocks" help:"the column of samples that groups related samples, or none if all are independent"`
	Time        string              `key:"time" help:"the column of samples that orders a series, or rows for the first view's order"`
	Exchange    string              `key:"exchange" choices:"within,whole,both" help:"tests shuffle inside blocks, exchange whole blocks, or do both; by default whole, but within if there are under 12 blocks or the recipe removes their means"`
	Join        string              `key:"join" default:"strict" choices:"strict,inner,outer" help:"inner drops the samples that some file lacks, and outer keeps them"`
	MatchIDs    string              `key:"match_ids" choices:"loose,exact" help:"loose matches ids regardless of case, punctuation and R's leading X; exact keeps such ids apart"`
	Shared      bool                `key:"allow_shared_features" help:"permit a column with the same name and values in two views"`
	Holdout     *holdoutKeys        `key:"holdout" help:"the rows to set apart for testing"`
}

type holdoutKeys struct {
	Fraction float64            `key:"fraction" above:"0" below:"1" help:"the share of rows to draw at random"`
	Column   string             `key:"column" help:"the column of samples that marks the rows"`
	Value    string             `key:"value" help:"the value that marks them"`
	Views    []dataset.ViewSpec `key:"views" custom:"true" help:"further files, for any of the views"`
	Samples  *table.Source      `key:"samples" custom:"true" help:"the samples table of those files"`
}

func (l *loader) readData(e entry) *Data {
	r := l.about("data set", e.key.text)
	data := &Data{Name: e.key.text, origin: origin{r, e}}
	if !r.isMap("a data set", e.value) {
		return data
	}
	var keys dataKeys
	r.decode(e, &keys)
	data.Spec = dataset.Spec{
		Views:               r.readViews(data, e.value.find("views")),
		Samples:             r.readSamples(e.value),
		Where:               r.readWhere(e),
		Join:                keys.Join,
		MatchIDs:            keys.MatchIDs,
		AllowSharedFeatures: keys.Shared,
	}
	if n := e.value.get("annotations"); n != nil && r.isViewMap("annotations", n) {
		data.Spec.Annotations = r.readKnownViews(data, n, func(e entry) dataset.ViewSpec { return dataset.ViewSpec{Name: e.key.text, Source: r.readSource(e)} })
	}
	r.readRelations(data, e, keys)
	data.Exchange = keys.Exchange
	r.needBlocks(data, e)
	if keys.Holdout != nil {
		data.Spec.Holdout = r.readHoldout(data, e.value.find("holdout"), keys.Holdout)
	}
	return data
}

// readRelations reads the keys that say how the rows are related.
func (r reporter) readRelations(data *Data, e entry, keys dataKeys) {
	data.Spec.Independent = strings.EqualFold(keys.Blocks, "none")
	if keys.Blocks != "" && !data.Spec.Independent {
		data.Spec.Blocks = keys.Blocks
		r.needSamples(data, e.locate("blocks"), "blocks")
	}
	data.Spec.Time = keys.Time
	if strings.EqualFold(keys.Time, dataset.ByRows) {
		data.Spec.Time = dataset.ByRows
	} else if keys.Time != "" {
		r.needSamples(data, e.locate("time"), "time, unless it is rows,")
	}
}

// viewNames returns nil if a mistake has left the views unknown.
func (d *Data) viewNames() []string {
	if d == nil {
		return nil
	}
	var names []string
	for _, view := range d.Spec.Views {
		names = append(names, view.Name)
	}
	return names
}

// needSamples reports the use of a samples table that the data set does not have.
func (r reporter) needSamples(data *Data, at *node, what string) {
	if data != nil && data.origin.value.kind == mapNode && data.origin.value.lacks("samples") {
		r.errorf(at, `%s needs a table of samples; add "samples" to data set %q`, what, data.Name)
	}
}

// needBlocks reports an exchange key in e when the data set has no blocks.
func (r reporter) needBlocks(data *Data, e entry) {
	if e.value.get("exchange") != nil && data != nil && data.origin.value.kind == mapNode && (data.origin.value.lacks("blocks") || data.Spec.Independent) {
		r.errorf(e.locate("exchange"), `exchange needs blocks; add "blocks" to data set %q`, data.Name)
	}
}

// readViews returns nil unless the views are of a usable number.
func (r reporter) readViews(data *Data, e entry) []dataset.ViewSpec {
	if e.value == nil || e.value.kind == nullNode || !r.isViewMap("views", e.value) {
		return nil
	}
	count := len(e.value.entries)
	if count > maxViews {
		r.errorf(e.key, "%d views are over the limit of %d", count, maxViews)
		return nil
	}
	var views []dataset.ViewSpec
	names := namespace{}
	for _, view := range e.value.entries {
		names.claim(r, view.key)
		views = append(views, r.readView(data, view))
	}
	if count == 0 {
		r.errorf(e.key, tooFewViews, count)
	}
	return views
}

func (r reporter) readView(data *Data, e entry) dataset.ViewSpec {
	if e.value.kind != mapNode || e.value.get("samples") == nil || e.value.get("path") != nil {
		return r.readTables(e)
	}
	made := &dataset.SampleView{}
	r.decode(e, made)
	r.refuseEmptyList(e.value, "samples")
	r.needSamples(data, e.locate("samples"), "a view of its columns")
	return dataset.ViewSpec{Name: e.key.text, FromSamples: made}
}

const tooFewViews = "a data set needs at least two views, or one and a model with an outcome, not %d"

func (d *Data) isUsed(steps []*Step) bool {
	return slices.ContainsFunc(steps, func(step *Step) bool { return slices.Contains(step.Inputs, d.Name) })
}

// checkLoneView allows a single view only in a data set that steps use. Their models see to the rest.
func (d *Data) checkLoneView(steps []*Step) {
	if len(d.Spec.Views) == 1 && !d.isUsed(steps) {
		d.origin.errorf(d.origin.value.find("views").key, tooFewViews, 1)
		d.Spec.Views = nil
	}
}

func (r reporter) isViewMap(key string, n *node) bool {
	if n.kind != mapNode {
		r.errorf(n, "%s must be a map from names to files, such as {gene: gene.csv}, not %s", key, n.describe())
	}
	return n.kind == mapNode
}

func (r reporter) readSamples(parent *node) *table.Source {
	if parent.get("samples") == nil {
		return nil
	}
	return new(r.readSource(parent.find("samples")))
}

func (r reporter) readHoldout(data *Data, e entry, keys *holdoutKeys) *dataset.Holdout {
	holdout := &dataset.Holdout{Fraction: keys.Fraction, Column: keys.Column, Value: keys.Value}
	n := e.value
	if n.kind != mapNode {
		return holdout // A lone fraction.
	}
	var forms [][]string
	for _, form := range [][]string{{"fraction"}, {"column", "value"}, {"views", "samples"}} {
		if slices.ContainsFunc(form, func(key string) bool { return !n.lacks(key) }) {
			forms = append(forms, form)
		}
	}
	switch {
	case len(forms) != 1:
		r.errorf(e.key, "holdout takes exactly one of: fraction; column and value; views")
	case forms[0][0] == "column":
		if n.lacks("column") || n.lacks("value") {
			r.errorf(e.key, "holdout needs both column and value")
		} else if column := n.get("column"); column != nil && column.kind == scalarNode && column.text == "" {
			r.errorf(column, "column is empty")
		}
		r.needSamples(data, e.locate("column"), "a holdout by column")
	case forms[0][0] == "views":
		holdout.Views, holdout.Samples = r.readHoldoutViews(data, e), r.readSamples(n)
		if holdout.Samples != nil {
			r.needSamples(data, e.locate("samples"), "a holdout with samples")
		}
		inheritMissing(holdout, data.Spec)
	}
	return holdout
}

// inheritMissing gives the held-out files that have no `missing` that of their training files.
func inheritMissing(holdout *dataset.Holdout, training dataset.Spec) {
	inherit := func(held, trained *table.Source) {
		if held != nil && trained != nil && held.Missing == nil {
			held.Missing = trained.Missing
		}
	}
	inherit(holdout.Samples, training.Samples)
	for i, held := range holdout.Views {
		v := slices.IndexFunc(training.Views, func(view dataset.ViewSpec) bool { return view.Name == held.Name })
		inherit(&holdout.Views[i].Source, &training.Views[v].Source)
		for k := range min(len(held.Beside), len(training.Views[v].Beside)) {
			inherit(&held.Beside[k], &training.Views[v].Beside[k])
		}
	}
}

// readHoldoutViews returns the held-out files, which may be of any of the data set's views.
func (r reporter) readHoldoutViews(data *Data, holdout entry) []dataset.ViewSpec {
	if holdout.value.lacks("views") {
		r.errorf(holdout.key, "holdout needs views to go with its samples")
	}
	n := holdout.value.get("views")
	if n == nil || !r.isViewMap("views", n) {
		return nil
	}
	if len(n.entries) == 0 {
		r.errorf(n, "holdout needs a file for at least one view")
	}
	return r.readKnownViews(data, n, r.readTables)
}

// readKnownViews reads a map from some of a data set's views to files.
func (r reporter) readKnownViews(data *Data, n *node, read func(entry) dataset.ViewSpec) (views []dataset.ViewSpec) {
	names := data.viewNames()
	for _, e := range n.entries {
		name, view := e.key.text, read(e)
		if slices.Contains(names, name) {
			views = append(views, view)
		} else if names != nil {
			r.errorf(e.key, "unknown view %q; %s", name, suggest.Hint(name, names))
		}
	}
	return views
}
