package sniff

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Proposal is one of the user's files, with the keys that would read it and the reasons for them.
type Proposal struct {
	table.Source
	// Why has the reasons for each key that was guessed. They may hold the file's own text.
	Why map[string][]string
	// OtherPatterns are the values that `sample_pattern` could also have.
	OtherPatterns []string
	// Labels says why the file seems to describe the samples, if it does. Sure is false if it could as well be a view.
	Labels string
	Sure   bool

	// outline is the file as it stands, as numbers if it has only those and otherwise as text.
	outline *Table
	// stack is nil unless several lines stand above the data.
	stack   *stack
	upright bool
	// aside is that of [Want].
	aside []string
	// undecided is the error of a workbook whose sheet is still to be chosen, among sheets.
	undecided *table.SheetsError
	sheets    []*Proposal
}

// Propose reads a file as it stands, and keeps the keys that its source states. upright says that it must not be transposed, and aside names the columns of `where`.
// What else is wrong with it, the data set reports. A workbook may still need [ChooseSheets].
func Propose(ctx context.Context, source table.Source, upright bool, aside ...string) (*Proposal, error) {
	in := &Proposal{Source: source, aside: aside, Why: map[string][]string{}}
	in.stack = readStack(ctx, source)
	if in.stack != nil && in.Names == "" {
		in.takeNames(in.stack.likeliest(), "tells the columns apart")
	}
	in.upright = upright || in.isAssembled()
	if in.Pattern() != "" && in.takeTriangle(ctx) {
		return in, nil
	}
	err := in.readOutline(ctx)
	if err != nil && in.Pattern() == "" && in.takeTriangle(ctx) {
		return in, nil
	}
	if several, ok := errors.AsType[*table.SheetsError](err); ok {
		return in, in.proposeSheets(ctx, several)
	}
	if err == nil && in.ID == "" {
		in.findPLINKIDs()
	}
	return in, err
}

// isAssembled reports whether the table is put together from the file, and so has no other way to lie.
func (in *Proposal) isAssembled() bool {
	return in.Long != nil || in.Triangle != "" || in.Pattern() != ""
}

// takeTriangle sets `triangle` if the file can be read with it, which it can only if each sample is a symmetric matrix.
func (in *Proposal) takeTriangle(ctx context.Context) bool {
	if in.Triangle != "" {
		return false
	}
	square := *in
	square.Triangle, square.upright = "upper", true
	if square.readOutline(ctx) != nil {
		return false
	}
	*in = square
	in.explain("triangle", "each sample is a symmetric matrix, so the cells above its diagonal are enough")
	return true
}

// readOutline reads the file without the keys that choose among its rows and columns.
func (in *Proposal) readOutline(ctx context.Context) (err error) {
	source := in.Source
	source.Transpose, source.SamplePattern = false, ""
	source.Columns, source.Exclude = nil, nil
	if !in.isAssembled() {
		source.ExcludeSamples = nil
	}
	if in.Why["id"] != nil || in.Transpose {
		source.ID = ""
	}
	// Reading every cell as text takes far more memory, so numbers are tried first.
	in.outline, err = Read(ctx, source, Want{Aside: in.aside})
	if err != nil && !IsDoubtOn(err, "long") && !in.isAssembled() {
		in.outline, err = Read(ctx, source, Want{Frame: true})
	}
	return err
}

func (in *Proposal) explain(key, reason string) {
	in.Why[key] = lists.AppendNew(in.Why[key], reason)
}

// LeaveOut leaves out some features, and reports whether any of them was still in. Those that `columns` names stay.
func (in *Proposal) LeaveOut(names []string, reason string) bool {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(in.Columns, name) })
	return in.extend("exclude", &in.Exclude, names, reason)
}

// LeaveOutSamples leaves out some samples, and reports whether any of them was still in.
func (in *Proposal) LeaveOutSamples(ids []string, reason string) bool {
	return in.extend("exclude_samples", &in.ExcludeSamples, ids, reason)
}

// Settle takes the likely answer to a doubt about this file, and reports whether that changed a key.
func (in *Proposal) Settle(doubt *Doubt) (changed bool) {
	if doubt.Path != in.Path || doubt.sheet != in.Sheet || doubt.Values == nil {
		return false
	}
	if doubt.Key == "sample_pattern" {
		return in.choosePattern(doubt.Values)
	}
	list := map[string]*[]string{"exclude": &in.Exclude, "exclude_samples": &in.ExcludeSamples, "missing": &in.Missing}[doubt.Key]
	changed = in.extend(doubt.Key, list, doubt.Values, doubt.Reasons[0])
	for _, caution := range doubt.Reasons[1:] {
		in.explain(doubt.Key, caution)
	}
	return changed
}

// SettleColumns settles the doubts about a frame read from this file, which are raised only when a column is used.
// It reports whether that changed a key.
func (in *Proposal) SettleColumns(frame *table.Frame) (changed bool) {
	for _, column := range frame.Columns {
		_, err := frame.Column(column.Name)
		doubt, ok := errors.AsType[*Doubt](err)
		changed = ok && in.Settle(doubt) || changed
	}
	return changed
}

// extend adds entries to the list of a key, and reports whether any of them was new.
func (in *Proposal) extend(key string, list *[]string, names []string, reason string) bool {
	before := len(*list)
	*list = lists.AppendNew(*list, names...)
	if len(*list) > before {
		in.explain(key, reason)
	}
	return len(*list) > before
}

// firstColumn returns the name and the cells of the column that may label the rows.
func (in *Proposal) firstColumn() (name string, cells []string) {
	if at := slices.Index(in.outline.Names, in.ID); at >= 0 {
		return in.ID, in.cells(at)
	}
	if c := in.outline.Candidate; in.outline.IDs == nil && c != nil {
		return c.Name, c.Values
	}
	return in.outline.IDName, in.outline.IDs
}

// cells returns a column of the outline as text.
func (in *Proposal) cells(j int) []string {
	t := in.outline
	if t.Frame != nil {
		return t.Frame.Columns[j].Text
	}
	if t.Sparse != nil {
		return nil
	}
	return lists.Map(lists.Range(t.Len()), func(i int) string { return strconv.FormatFloat(t.Values[i*len(t.Names)+j], 'f', -1, 64) })
}

// FindLabels sets aside an upright file's columns of text, finds its ids among them, and says if it seems to be no view.
func (in *Proposal) FindLabels() error {
	if describesSamples.MatchString(Stem(in.Path)) {
		in.Labels = "its name suggests"
	}
	if in.Transpose {
		in.LeaveOut(in.linesOfText(), "text, not numbers")
		return nil
	}
	if in.isPedigree() {
		in.Labels, in.Sure = "it is PLINK's pedigree", true
		return nil
	}
	if first := in.outline.IDName; in.ID != "" && first != "" && first != in.ID && in.MoreID == nil && !in.isAssembled() {
		in.LeaveOut([]string{first}, furtherIDs)
	}
	in.LeaveOut(in.besideStack(), "these describe the samples")
	names := in.outline.Names
	if described := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mentionsDesign(name) }); in.Labels == "" && 2*len(described) > len(names) {
		in.Labels = "its columns are named like a design's"
	}
	if in.outline.Frame == nil {
		if in.Labels == "" && len(names) == 1 && areCodes(in.outline.Values) {
			in.Labels = "its one column holds a few whole numbers"
		}
		return nil
	}
	columns, err := in.findIDs()
	var text []string
	for _, column := range columns {
		if !column.HasNumbers() && slices.ContainsFunc(column.Text, func(cell string) bool { return cell != "" }) {
			text = append(text, column.Name)
		}
	}
	if in.LeaveOut(text, "text, not numbers") && 2*len(text) >= len(columns) {
		in.Labels = "it is mostly labels"
		in.Sure = true
	}
	return err
}

// linesOfText names the lines of a sideways file that have words where the samples have numbers.
func (in *Proposal) linesOfText() (names []string) {
	_, rows := in.firstColumn()
	if in.outline.Frame == nil {
		return nil
	}
	samples := slices.DeleteFunc(slices.Clone(in.outline.Frame.Columns), func(column *table.Column) bool { return !column.HasNumbers() })
	for i, name := range rows {
		words := 0
		for _, column := range samples {
			if column.IsWord(i) {
				words++
			}
		}
		if 2*words > len(samples) {
			names = append(names, name)
		}
	}
	return names
}

func (in *Proposal) isPedigree() bool { return strings.EqualFold(filepath.Ext(in.Path), ".fam") }

// findPLINKIDs comes before all else, as the first column of PLINK's files holds families.
func (in *Proposal) findPLINKIDs() {
	switch {
	case slices.Contains(in.outline.Names, "IID"):
		in.ID = "IID"
	case in.isPedigree():
		in.ID = "V2"
	default:
		return
	}
	in.explain("id", "where PLINK keeps the samples' ids")
}

// findIDs returns the other columns.
func (in *Proposal) findIDs() ([]*table.Column, error) {
	text := in.outline
	without := func(name string) []*table.Column {
		return slices.DeleteFunc(slices.Clone(text.Frame.Columns), func(column *table.Column) bool { return column.Name == name })
	}
	c := text.Candidate
	if in.ID != "" {
		return slices.DeleteFunc(without(in.ID), in.isPartOfID), nil
	}
	if c != nil && c.Used() && c.Text && 2*c.Distinct > text.Len() {
		return without(c.Name), nil
	}
	if text.IDs != nil || c != nil && c.Distinct == text.Len() {
		return text.Frame.Columns, nil
	}
	// Leaving out ids that stand further right would pair the rows by position.
	switch unique := slices.DeleteFunc(slices.Clone(text.Frame.Columns), repeats); len(unique) {
	case 0:
		return text.Frame.Columns, nil
	case 1:
		in.ID = unique[0].Name
		in.explain("id", "its text differs in every row")
		return without(in.ID), nil
	default:
		return nil, fmt.Errorf("%s: either %q or %q may hold the ids; move that column to the front", text.File, unique[0].Name, unique[1].Name)
	}
}

func (in *Proposal) isPartOfID(column *table.Column) bool {
	return slices.ContainsFunc(in.MoreID, func(name string) bool { return table.Fold(name) == table.Fold(column.Name) })
}

// repeats is false only of text that differs in every row.
func repeats(column *table.Column) bool {
	if column.HasNumbers() {
		return true
	}
	_, levels := column.Groups()
	return len(levels) < len(column.Text)
}

// Stem is the name of a file without its folder and extension, or that of the folder if a * stands for all of it.
func Stem(path string) string {
	base := strings.TrimSuffix(filepath.Base(path), ".gz")
	base = strings.TrimSuffix(base, filepath.Ext(base))
	if base == "*" {
		return filepath.Base(filepath.Dir(path))
	}
	return base
}
