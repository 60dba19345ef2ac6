package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
)

// fixture names a file that testdata/formats/make.py wrote.
func fixture(name string) string { return filepath.Join("testdata", "formats", name) }

func shown(t *testing.T, source table.Source, want sniff.Want) string {
	t.Helper()
	read, err := sniff.Read(t.Context(), source, want)
	if err != nil {
		return err.Error()
	}
	require.NoError(t, read.MakeDense())
	return fmt.Sprint(read.IDs, read.Names, read.Values)
}

func TestEveryFormatGivesWhatItsCSVDoes(t *testing.T) {
	ids, features := fixture("ids.txt"), fixture("features.txt")
	named := table.Source{RowNames: ids, ColumnNames: features}
	sparse := "csr.npz csc.npz coo.npz sideways.npz sparse.mat x.mtx tenx"
	for name, source := range map[string]table.Source{
		"lz4.feather": {}, "plain.feather": {}, "polars.arrow": {}, "stored.npz": {}, "deflated.npz": {Variable: "x"},
		"x.npy": named, "csr.npz": named, "csc.npz": named, "coo.npz": named, "x.mtx": named, "array.mtx": named,
		"sideways.npz": {Transpose: true, RowNames: features, ColumnNames: ids},
		"dense.mat":    {}, "sparse.mat": {}, "struct.mat": {Variable: "study.x", Transpose: true, ColumnNames: "study.who"},
		"tenx": {Variable: "gene expression"},
	} {
		source.Path = fixture(name)
		csv := table.Source{Path: fixture("x.csv")}
		assert.Equal(t, shown(t, csv, sniff.Want{}), shown(t, source, sniff.Want{}), name)
		want := sniff.Want{Features: []string{"c", "a"}}
		assert.Equal(t, shown(t, csv, want), shown(t, source, want), name)

		source.Exclude, source.ExcludeSamples = []string{"β"}, []string{"s2"}
		read, err := sniff.Read(t.Context(), source, sniff.Want{})
		require.NoError(t, err, name)
		assert.Equal(t, strings.Contains(" "+sparse, " "+name), read.Sparse != nil, name)
		source.Missing = []string{"0"}
		assert.Equal(t, "[007 é3 s4] [a c] [1.5 2 4 NaN NaN NaN]", shown(t, source, sniff.Want{}), name)
	}
}

func TestFeatherDescribesSamples(t *testing.T) {
	read, err := sniff.Read(t.Context(), table.Source{Path: fixture("design.feather")}, sniff.Want{Frame: true})
	require.NoError(t, err)
	text := fmt.Sprint(read.IDs)
	for _, column := range read.Frame.Columns {
		text += " " + column.Name + "=" + strings.Join(column.Text, ",")
	}
	assert.Equal(t, "[007 s2 é3 s4] site=Zürich,,b,b age=1,2,,4 ok=1,0,1,1 day=2024-03-01,2024-03-01,2024-03-01,2024-03-01", text)
}

func TestArraysOfSquaresAndMistakenKeys(t *testing.T) {
	for _, c := range []struct {
		file   string
		source table.Source
		want   string
	}{
		{"cube.npy", table.Source{Triangle: "upper"}, "[] [V1:V2 V1:V3 V2:V3] [1.5 0 2 0 0 3 4 -5 0 0 6 0]"},
		{"even.npy", table.Source{Triangle: "upper"}, "[1.5 0 2 0 0 3 4 -5 0]"},
		{"cube.mat", table.Source{Triangle: "upper"}, "[007 s2 é3 s4] [a:β a:c β:c] [1.5 0 2 0 0 3 4 -5 0 0 6 0]"},
		{"cube.npy", table.Source{}, "set `triangle: upper`"},
		{"x.npy", table.Source{Triangle: "upper"}, "has the shape 4 × 3"},
		{"x.npy", table.Source{RowNames: fixture("features.txt")}, "has 4 samples, but features.txt has 3 names; they would fit the other axis"},
		{"deflated.npz", table.Source{}, "several arrays: x (4 × 3), other (4 × 3); choose one with `variable`"},
		{"tenx", table.Source{}, "`variable: Gene Expression`"},
		{"tenx", table.Source{Variable: "Antibody Capture"}, "[CD3] [1 1 1 1]"},
	} {
		c.source.Path = fixture(c.file)
		assert.Contains(t, shown(t, c.source, sniff.Want{}), c.want)
	}
}

func writeFiles(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func TestMatrixMarketAndForeignFiles(t *testing.T) {
	const banner = "%%MatrixMarket matrix "
	for _, c := range [][3]string{
		{"x.mtx", banner + "coordinate pattern symmetric\n2 2 2\n2 1\n2 2", "[0 1 1 1]"},
		{"x.mtx", banner + "coordinate real general\r\n%\r\n1 2 3\r\n1 2 1\r\n1 1 nan\r\n1 2 2.5e0\r\n", "[NaN 3.5]"},
		{"x.mtx", banner + "array real skew-symmetric\n2 2\n1.5\n", "[0 -1.5 1.5 0]"},
		{"x.mtx", banner + "coordinate real general\n2 2 2\n1 1 1\n", "ends after 1 of the 2 entries"},
		{"x.mtx", banner + "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"},
		{"x.mtx", banner + "coordinate real general\n2 2 1\n3 1 1\n", "line 3:"},
		{"x.mtx", banner + "coordinate real general\n2 2 99999999999\n", "more than the file can hold"},
		{"x.mtx", banner + "coordinate real general\n2000000000 2 1\n1 1 1\n", "holds only 1 values"},
		{"x.mtx", banner + "coordinate integer general\n1 2 12\n" + strings.Repeat("1 2 1234567\n1 1 05\n1 1 10000000\n", 4), "[4.000002e+07 4.938268e+06]"},
		{"x.mtx", banner + "coordinate integer general\n1 2 12\n" + strings.Repeat("1 2 1\n1 1 1\n1 3 1\n", 4), "line 5:"},
		{"x.h5ad", "", `ccaflow.init(views={"x": anndata.read_h5ad("x.h5ad"), ...})`},
		{"x.rds", "", `ccaflow_init(views = list(x = readRDS("x.rds"), ...))`},
		{"x.mat", strings.Repeat(" ", 124) + "\x00\x02IM", "version 7.3"},
	} {
		dir := writeFiles(t, map[string]string{c[0]: c[1]})
		assert.Contains(t, shown(t, table.Source{Path: filepath.Join(dir, c[0])}, sniff.Want{}), c[2])
	}
}

func TestAFileForEachSample(t *testing.T) {
	upper := table.Source{Triangle: "upper"}
	const plain, pairs = "1,.5,.2\n.5,1,.3\n.2,.3,1\n", "[0.5 0.2 0.3 0.5 0.2 0.3]"
	for _, c := range []struct {
		first, second string
		source        table.Source
		want          string
	}{
		{plain, "1,.5,.2\n0,1,.3\n0,0,1\n", upper, "[1 2] [V1:V2 V1:V3 V2:V3] " + pairs},
		{"Inf .5 .2\n.5 Inf .3\n.2 .3 Inf\n", "", upper, pairs},
		{",.5,.2\n.5,,.3\n.2,.3,\n", "", upper, pairs},
		{",0,1,2\n0,,.5,.2\n1,.5,,.3\n2,.2,.3,\n", "", upper, "[0:1 0:2 1:2] " + pairs},
		{"a b c\na 1 .5 .2\nb .5 1 .3\nc .2 .3 1\n", "", upper, "[a:b a:c b:c] " + pairs},
		{"a,1,.5,.2\nb,.5,1,.3\nc,.2,.3,1\n", "", upper, "[a:b a:c b:c] " + pairs},
		{"a,b,c\n" + plain, "c,b,a\n1,.3,.2\n.3,1,.5\n.2,.5,1\n", upper, "[a:b a:c b:c] " + pairs},
		{plain, "1,.5,.2\n.5,1,.3\n.2,.4,1\n", upper, "sub-2/m.csv: the matrix is not symmetric: row 2, column 3"},
		{plain, "1,inf,.2\ninf,1,.3\n.2,.3,1\n", upper, "row 1, column 2 is infinite"},
		{plain, "1,.5\n.5,1\n", upper, "sub-2/m.csv has 2 × 2 numbers, but sub-1/m.csv has 3 × 3"},
		{"1.5\n2\n3\n", "4\n5\n6\n", table.Source{Exclude: []string{"V2"}}, "[V1 V3] [1.5 3 4 6]"},
		{"1.5,2,3\n", "4,5,6\n", table.Source{}, "[V1 V2 V3] [1.5 2 3 4 5 6]"},
		{"g1\t1\ng2\t2\n", "g2\t4\ng1\t3\n", table.Source{}, "[g1 g2] [1 2 3 4]"},
		{"72\t1.5\n19\t2\n67\t3\n", "19\t5\n72\t4\n67\t6\n", table.Source{}, "set `id: V1` if they name the rows"},
		{"72\t1.5\n19\t2\n67\t3\n", "19\t5\n72\t4\n67\t6\n", table.Source{ID: "V1"}, "[72 19 67] [1.5 2 3 4 5 6]"},
		{"label,mean\n1,1.5\n2,2\n", "", table.Source{}, "set `id: label` if they name the rows"},
		{"label,mean\n1,1.5\n2,2\n", "", table.Source{ID: "none"}, "[1 1.5 2 2 1 1.5 2 2]"},
		{"7,1\n9,2\n", "7,3\n8,4\n", table.Source{}, "[7 1 9 2 7 3 8 4]"},
		{"gene,chr,n\ng1,1,5\ng2,X,6\n", "", table.Source{}, "to take one column of each file, set `long:"},
		{"Name,Length,TPM\ng1,9,1\ng2,9,2\n", "", table.Source{Long: &table.Long{Feature: "Name", Value: "TPM"}}, "[g1 g2] [1 2 1 2]"},
	} {
		if c.second == "" {
			c.second = c.first
		}
		c.source.Path = filepath.Join(writeFiles(t, map[string]string{"sub-1/m.csv": c.first, "sub-2/m.csv": c.second}), "sub-*", "m.csv")
		assert.Contains(t, shown(t, c.source, sniff.Want{}), c.want, c.first)
	}
}

func TestAStarInAFileThatExistsIsNoPattern(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("Windows has no such names")
	}
	dir := writeFiles(t, map[string]string{"x*.csv": "id,a\ns1,1.5\n", "x1.csv": clean})
	assert.Equal(t, "[s1] [a] [1.5]", shown(t, table.Source{Path: filepath.Join(dir, "x*.csv")}, sniff.Want{}))
}

func FuzzArrayFormats(f *testing.F) {
	extensions := []string{".npz", ".mat", ".mtx", ".feather", ".npy", table.HandedExtension}
	for k, extension := range extensions {
		paths, err := filepath.Glob(fixture("*" + extension))
		require.NoError(f, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(uint8(k), strings.Contains(path, "cube"), content)
		}
	}
	for _, header := range []string{
		`{"shape": [2, 1], "type": "f8", "layout": "rows", "ids": ["4", "2"], "numbered": true, "names": ["a", "b"], "text": [{"at": 1, "values": ["1", null]}]}`,
		`{"shape": [1, 2], "type": "f4", "layout": "sparse_rows"}`,
	} {
		f.Add(uint8(len(extensions)-1), false, []byte(handedStart+header+"\n"+strings.Repeat("\x00", 16)))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, kind uint8, triangle bool, content []byte) {
		source := table.Source{Path: filepath.Join(dir, "x"+extensions[int(kind)%len(extensions)])}
		if triangle {
			source.Triangle = "upper"
		}
		require.NoError(t, os.WriteFile(source.Path, content, 0o600))
		read, err := sniff.Read(t.Context(), source, sniff.Want{})
		if err != nil {
			require.ErrorContains(t, err, filepath.Base(source.Path))
		} else if read.Sparse == nil {
			require.Len(t, read.Values, read.Len()*len(read.Names))
		}
	})
}

func FuzzTenXFolder(f *testing.F) {
	const counts, barcodes = "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 4\n2 2 1\n3 2 7\n", "AAC-1\nAAG-1\n"
	const typed = "E1\ta\tGene Expression\nE2\tb\tGene Expression\nCD3\tCD3\tAntibody Capture\n"
	f.Add(counts, barcodes, "E1\ta\nE2\tb\nE3\tc\n", "")
	f.Add(counts, barcodes, typed, "")
	f.Add(counts, barcodes, typed, "Antibody Capture")
	f.Add(counts, "AAC-1\n", typed, "Gene Expression")
	f.Add("%%MatrixMarket matrix array real general\n3 2\n1\n2\n3\n4\n5\nnan\n", barcodes, typed, "Gene Expression")
	f.Add("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", barcodes, "E1\nE1\n\n", "")
	f.Add("%%MatrixMarket matrix coordinate integer general\n0 0 0\n", "", "", "")
	dir := filepath.Join(f.TempDir(), "run")
	require.NoError(f, os.Mkdir(dir, 0o700))
	f.Fuzz(func(t *testing.T, counts, barcodes, features, variable string) {
		for name, text := range map[string]string{"matrix.mtx": counts, "barcodes.tsv": barcodes, "features.tsv": features} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		read, err := sniff.Read(t.Context(), table.Source{Path: dir, Variable: variable}, sniff.Want{})
		if err != nil {
			require.Regexp(t, `run|barcodes\.tsv|features\.tsv`, err.Error())
			return
		}
		require.NoError(t, read.MakeDense())
		require.Len(t, read.IDs, read.Len())
		require.Len(t, read.Values, read.Len()*len(read.Names))
	})
}

// BenchmarkSquares compares a file for each sample with one table of as many numbers.
func BenchmarkSquares(b *testing.B) {
	const samples, size = 100, 200
	var square strings.Builder
	for at := range size * size {
		fmt.Fprintf(&square, "%.6f%c", float64((at/size+1)*(at%size+1)%997)/997, ",\n"[(at%size+1)/size])
	}
	files := map[string]string{"all.csv": strings.Repeat(square.String(), samples)}
	for i := range samples {
		files[fmt.Sprint("s", i, ".csv")] = square.String()
	}
	dir := writeFiles(b, files)
	for name, source := range map[string]table.Source{"table": {Path: "all.csv"}, "triangles": {Path: "s*.csv", Triangle: "upper"}, "matrices": {Path: "s*.csv"}} {
		source.Path = filepath.Join(dir, source.Path)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := sniff.Read(b.Context(), source, sniff.Want{})
				require.NoError(b, err)
			}
		})
	}
}
