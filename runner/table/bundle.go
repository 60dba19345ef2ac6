package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// variable is one of the named values of a .mat or .npz file. It is read only if it is used.
type variable struct {
	name  string
	shape []int
	// numbers reads an array, and texts a list of names. A value of another kind has neither, and advice in their place.
	numbers func() (block, error)
	texts   func() ([]string, error)
	advice  string
}

// The variables that name the samples and the features, unless the source says otherwise.
const (
	idsVariable      = "ids"
	featuresVariable = "features"
)

// bundle is a file of variables.
type bundle struct {
	in        *input
	variables []variable
}

// grid shows the array that the source chooses, with the names that lie beside it.
func (b bundle) grid(source Source) (*Grid, error) {
	v, err := b.chooseArray(source)
	if err != nil {
		return nil, err
	}
	numbers, err := v.numbers()
	if err != nil {
		return nil, err
	}
	array := &labelled{block: numbers, shape: v.shape}
	if source.Triangle != "" {
		if err := array.takeTriangles(b.in.name); err != nil {
			return nil, err
		}
	}
	samples, features := array.dims()
	features = cmp.Or(array.side, features)
	idsKey, featuresKey := "row_names", "column_names"
	if source.Transpose {
		samples, features = features, samples
		idsKey, featuresKey = featuresKey, idsKey
	}
	statedIDs, statedFeatures := source.axes()
	if !source.IsNameFile(statedIDs) && !source.DeclinesID() {
		if array.ids, err = b.names(statedIDs, idsVariable); err != nil {
			return nil, err
		}
	}
	if !source.IsNameFile(statedFeatures) {
		if array.features, err = b.names(statedFeatures, featuresVariable); err != nil {
			return nil, err
		}
	}
	taken := []string{idsVariable, featuresVariable, statedIDs, statedFeatures}
	square := samples == features && !source.square // A sample's square has the same names on both axes.
	if array.ids == nil && statedIDs == "" && source.ID == "" {
		if array.ids, err = b.fitting(samples, taken, idsKey, square && array.features == nil && statedFeatures == ""); err != nil {
			return nil, err
		}
	}
	if array.features == nil && statedFeatures == "" {
		if array.ids != nil {
			taken = append(taken, array.ids.origin)
		}
		if array.features, err = b.fitting(features, taken, featuresKey, false); err != nil {
			return nil, err
		}
	}
	array.noteNames(b.in.name)
	return array.grid(b.in, source)
}

func (b *labelled) noteNames(file string) {
	if b.ids != nil {
		b.notes = append(b.notes, fmt.Sprintf("%s: the samples are named by its variable %q", file, b.ids.origin))
	}
	if b.features != nil {
		b.notes = append(b.notes, fmt.Sprintf("%s: the features are named by its variable %q", file, b.features.origin))
	}
}

func (b bundle) find(name string) *variable {
	at := slices.IndexFunc(b.variables, func(v variable) bool { return v.name == name })
	if at < 0 {
		return nil
	}
	return &b.variables[at]
}

func (b bundle) unknown(name string) error {
	return fmt.Errorf("%s has no variable %q; %s", b.in.name, name, suggest.Hint(name, lists.Map(b.variables, func(v variable) string { return v.name })))
}

func (b bundle) unusable(v *variable, wanted string) error {
	return fmt.Errorf("%s: variable %q is no %s; %s", b.in.name, v.name, wanted, cmp.Or(v.advice, "choose another"))
}

// chooseArray returns the variable that the source names, or else the only one of numbers.
func (b bundle) chooseArray(source Source) (*variable, error) {
	if source.Variable != "" {
		v := b.find(source.Variable)
		if v == nil {
			return nil, b.unknown(source.Variable)
		}
		if v.numbers == nil {
			return nil, b.unusable(v, "array of real numbers")
		}
		return v, nil
	}
	reserved := []string{idsVariable, source.RowNames, source.ColumnNames}
	var arrays []*variable
	for i, v := range b.variables {
		if v.numbers != nil && !slices.Contains(reserved, v.name) {
			arrays = append(arrays, &b.variables[i])
		}
	}
	if len(arrays) == 1 {
		return arrays[0], nil
	}
	if len(arrays) > 1 {
		shown := lists.Map(arrays, func(v *variable) string { return fmt.Sprintf("%s (%s)", v.name, showShape(v.shape...)) })
		return nil, fmt.Errorf("%s has several arrays: %s; choose one with `variable`", b.in.name, suggest.List(shown, 12))
	}
	if at := slices.IndexFunc(b.variables, func(v variable) bool { return v.advice != "" }); at >= 0 {
		return nil, b.unusable(&b.variables[at], "array of real numbers")
	}
	return nil, fmt.Errorf("%s holds no array of numbers", b.in.name)
}

func showShape(shape ...int) (text string) {
	for k, length := range shape {
		if k > 0 {
			text += " × "
		}
		text += fmt.Sprint(length)
	}
	return cmp.Or(text, "1")
}

// names reads the stated variable, or else the usual one. It returns nil if there is neither.
func (b bundle) names(stated, usual string) (list *nameList, err error) {
	v := b.find(cmp.Or(stated, usual))
	switch {
	case v == nil && stated != "":
		return nil, b.unknown(stated)
	case v == nil, stated == "" && usual == featuresVariable && v.numbers != nil: // The data themselves are often called so.
		return nil, nil
	case v.texts != nil:
		list = &nameList{origin: v.name}
		list.names, err = v.texts()
		return list, err
	case v.numbers == nil:
		return nil, b.unusable(v, "list of names")
	}
	numbers, err := v.numbers()
	if err != nil {
		return nil, err
	}
	rows, columns := numbers.dims()
	if min(rows, columns) != 1 {
		return nil, b.unusable(v, "list of names")
	}
	list = &nameList{origin: v.name}
	for k := range rows * columns {
		cell, err := numbers.cell(k/columns, k%columns)
		if err != nil {
			return nil, err
		}
		list.names = append(list.names, string(cell))
	}
	return list, nil
}

// fitting returns the only list of so many different texts, or nil. If the other axis has an equal claim to it, the key must decide.
func (b bundle) fitting(count int, taken []string, key string, contested bool) (*nameList, error) {
	var found []*nameList
	for _, v := range b.variables {
		if v.texts == nil || count == 1 || cellsIn(v.shape) != float64(count) || slices.Contains(taken, v.name) {
			continue
		}
		names, err := v.texts()
		if err != nil {
			return nil, err
		}
		if len(lists.Positions(names)) == count {
			found = append(found, &nameList{v.name, names})
		}
	}
	if found == nil {
		return nil, nil
	}
	if len(found) > 1 || contested {
		origins := lists.Map(found, func(list *nameList) string { return list.origin })
		return nil, fmt.Errorf("%s: it is unclear what its lists of names (%s) stand for; say so, as in `%s: %s`", b.in.name, suggest.List(origins, 8), key, origins[0])
	}
	return found[0], nil
}
