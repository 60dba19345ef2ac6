package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// TenXFiles finds the matrix, the barcodes and the features in a folder of Cell Ranger's.
// Their names may have a prefix, as GEO gives them, and they may be gzipped.
func TenXFiles(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, endings := range [][]string{{"matrix.mtx"}, {"barcodes.tsv"}, {"features.tsv", "genes.tsv"}} {
		var found []string
		for _, entry := range entries {
			name := strings.TrimSuffix(entry.Name(), ".gz")
			fits := slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
			if fits && name[0] != '.' && !slices.Contains(found, name) { // An unpacked copy may lie beside its original.
				found = append(found, entry.Name())
			}
		}
		if found == nil {
			return nil, fmt.Errorf("this is a folder, not a file, and it lacks the %s of a 10x folder; for a file of each sample, put a * in the path", endings[0])
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("this folder has the files of several 10x runs (%s); give each run a folder of its own", suggest.List(found, 3))
		}
		files = append(files, filepath.Join(folder, found[0]))
	}
	return files, nil
}

// openFolder opens the matrix of a 10x folder, under the folder's name.
func openFolder(ctx context.Context, folder string) (*input, format, error) {
	files, err := TenXFiles(folder)
	if err != nil {
		return nil, format{}, fmt.Errorf("%s: %w", folder, err)
	}
	in, err := openInput(ctx, files[0])
	if err != nil {
		return nil, format{}, err
	}
	in.name = filepath.Base(folder) + "/" + in.name
	open := func(in *input, source Source) (*Grid, error) { return openTenX(in, source, files[1], files[2]) }
	return in, format{"10x", []string{"variable"}, open}, nil
}

// openTenX names the features by their ids, since symbols repeat. They are in rows, with or without `transpose`.
func openTenX(in *input, source Source, barcodesFile, featuresFile string) (*Grid, error) {
	const idField, typeField = 0, 2
	fields, err := readFields(in.ctx, featuresFile, idField, typeField)
	if err != nil {
		return nil, err
	}
	count := len(fields[0])
	for count > 0 && fields[0][count-1] == "" {
		count--
	}
	features := &nameList{filepath.Base(featuresFile), fields[0][:count]}
	chosen, err := featuresOfType(fields[1][:count], source.Variable)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(source.Path), err)
	}
	barcodes, err := readNames(in.ctx, barcodesFile)
	if err != nil {
		return nil, err
	}
	array, err := readMarket(in, true)
	if err != nil {
		return nil, err
	}
	if err := features.check(in.name, array.shape[0], "features", -1); err != nil {
		return nil, err
	}
	array.transpose()
	if len(chosen) < count {
		counts, sparse := array.block.(*sparseBlock)
		if !sparse {
			return nil, in.damaged("10x", errors.New("its matrix is not sparse"))
		}
		array.block = &sparseBlock{stored: matrix.Columns(counts.matrix(), chosen).(*matrix.Sparse)}
		features.names = lists.Pick(features.names, chosen)
	}
	array.ids, array.features, array.upright = barcodes, features, true
	return array.grid(in, source)
}

// featuresOfType refuses to mix types, whose counts have nothing in common. Version 2 has genes alone, and names no type.
func featuresOfType(types []string, wanted string) ([]int, error) {
	var distinct []string
	var chosen []int
	for j, kind := range types {
		kind = cmp.Or(kind, "Gene Expression")
		if len(distinct) < 100 {
			distinct = lists.AppendNew(distinct, kind)
		}
		if wanted == "" || Fold(kind) == Fold(wanted) {
			chosen = append(chosen, j)
		}
	}
	if wanted == "" && len(distinct) > 1 {
		return nil, fmt.Errorf("it has several types of features: %s; choose one for each view, as in `variable: %s`", suggest.List(distinct, 8), distinct[0])
	}
	if wanted != "" && chosen == nil {
		return nil, fmt.Errorf("`variable`: it has no features of the type %q; %s", wanted, suggest.Hint(wanted, distinct))
	}
	return chosen, nil
}
