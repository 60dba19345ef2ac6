package dataset

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// Sources lists the tables of a view, which has none if it is made from the samples.
func (v ViewSpec) Sources() []table.Source {
	if v.FromSamples != nil {
		return nil
	}
	return append([]table.Source{v.Source}, v.Beside...)
}

// Files lists all that a view reads.
func (v ViewSpec) Files() []string {
	return slices.Concat(lists.Map(v.Sources(), table.Source.Files)...)
}

// assemble makes one file of each view's tables, once their ids are settled and `where` has chosen their rows.
func (j *joined) assemble(specs []ViewSpec, wants []sniff.Want) error {
	var problems []error
	for _, f := range j.files[:j.views] {
		problems = append(problems, f.Widen())
	}
	if err := joinDistinct(problems); err != nil {
		return err
	}
	var views []file
	rest := j.files
	for v, spec := range specs {
		count := len(spec.Sources())
		if count == 1 {
			views = append(views, rest[0])
		} else if count > 1 {
			whole, err := sideBySide(rest[:count], wants[v].Features)
			problems = append(problems, err)
			views = append(views, whole)
		}
		rest = rest[count:]
	}
	j.views = len(views)
	j.files = slices.Concat(views, rest)
	return joinDistinct(problems)
}

// sideBySide joins tables by their ids, or by position if none has any.
func sideBySide(parts []file, features []string) (file, error) {
	if err := joinDistinct(lists.Map(parts, checkIDs)); err != nil {
		return file{}, err
	}
	anchor := parts[max(0, slices.IndexFunc(parts, file.HasIDs))]
	if err := sniff.CheckHiddenIDs(tablesOf(parts), anchor.HasIDs()); err != nil {
		return file{}, err
	}
	if !parts[0].HasIDs() && parts[0].Source.DeclinesID() && parts[0].Len() == anchor.Len() {
		parts[0].IDs, parts[0].IDName = anchor.IDs, anchor.IDName
	}
	rows := make([][]int, len(parts))
	for k, part := range parts {
		var err error
		if rows[k], err = rowsLike(parts[0], part); err != nil {
			return file{}, err
		}
	}
	whole, err := sniff.Beside(tablesOf(parts), rows, features)
	return file{whole}, err
}

// rowsLike finds the first table's samples in another.
func rowsLike(first, other file) ([]int, error) {
	const advice = "the tables of one view must have the same samples"
	switch {
	case first.HasIDs() != other.HasIDs() && !other.Source.DeclinesID():
		return nil, fmt.Errorf("only one of %s and %s has ids; name the other's with `id` or, if its rows are in the same order, set `id: none`", first.File, other.File)
	case !other.HasIDs() && first.Len() != other.Len():
		return nil, fmt.Errorf("%s has %d rows and %s has %d; %s", first.File, first.Len(), other.File, other.Len(), advice)
	case !other.HasIDs():
		return lists.Range(other.Len()), nil
	}
	for _, pair := range [][2]file{{other, first}, {first, other}} {
		if lacking := notIn(lists.Positions(pair[0].IDs), pair[1].IDs); lacking != nil {
			return nil, fmt.Errorf("%s lacks %d of the ids in %s (%s); %s, so add them, or leave them out with `exclude_samples`",
				pair[0].File, len(lacking), pair[1].File, suggest.List(lacking, 5), advice)
		}
	}
	places := lists.Positions(other.IDs)
	return lists.Map(first.IDs, func(id string) int { return places[id] }), nil
}
