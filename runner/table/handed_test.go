package table_test

import (
	"encoding/binary"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/table"
)

func readHanded(t *testing.T, want sniff.Want, header string, parts ...any) (*sniff.Table, error) {
	t.Helper()
	content := []byte(header + "\n")
	for _, part := range parts {
		content, _ = binary.Append(content, binary.LittleEndian, part)
	}
	dir := writeFiles(t, map[string]string{"x.ccatable": string(content)})
	return sniff.Read(t.Context(), table.Source{Path: filepath.Join(dir, "x.ccatable")}, want)
}

const handedStart = "ccaflow table 1\n"

func TestHandedTextStaysText(t *testing.T) {
	read, err := readHanded(t, sniff.Want{Frame: true}, handedStart+`{"shape": [3, 1], "type": "f8", "layout": "columns", "ids": ["007", "7", "NA"],`+
		`"names": ["site", "age", "dose"], "text": [{"at": 0, "values": ["1", null, "01"]}, {"at": 2, "factor": true, "values": ["1", "2", "NA"]}]}`,
		[]float64{0.1, math.NaN(), 1e-300})
	require.NoError(t, err)
	require.Equal(t, []string{"007", "7", "NA"}, read.IDs)
	for name, want := range map[string][]string{"site": {"1", "", "01"}, "dose": {"1", "2", "NA"}, "age": {"0.1", "", "1e-300"}} {
		column, err := read.Frame.Column(name)
		require.NoError(t, err)
		require.Equal(t, want, column.Text)
		require.Equal(t, name == "age", column.Numbers != nil, name)
	}
}

func TestHandedIndexMayKeepItsColumn(t *testing.T) {
	header := handedStart + `{"shape": [3, 2], "type": "f8", "layout": "columns", "ids": ["7", "3", "5"], "id_name": "mouse", "names": ["age", "mouse"]}`
	numbers := []float64{0.5, 1.5, 2.5, 7, 3, 5}
	view, err := readHanded(t, sniff.Want{}, header, numbers)
	require.NoError(t, err)
	require.Equal(t, []string{"age"}, view.Names)

	samples, err := readHanded(t, sniff.Want{Frame: true}, header, numbers)
	require.NoError(t, err)
	require.Equal(t, view.IDs, samples.IDs)
	require.True(t, samples.Frame.Has("mouse"))
}

func TestHandedLayoutsAgree(t *testing.T) {
	for layout, parts := range map[string][]any{
		"rows":           {[]float32{1, 0, 2, 0, 0, 3}},
		"columns":        {[]float32{1, 0, 0, 0, 2, 3}},
		"sparse_rows":    {[]float64{0, 2, 3}, []int32{0, 2, 2}, []float32{1, 2, 3}},
		"sparse_columns": {[]float64{0, 1, 1, 3}, []int32{0, 0, 1}, []float32{1, 2, 3}},
	} {
		header := handedStart + `{"shape": [2, 3], "type": "f4", "ids": ["a", "b"], "layout": "` + layout + `"}`
		read, err := readHanded(t, sniff.Want{}, header, parts...)
		require.NoError(t, err)
		require.NoError(t, read.MakeDense())
		require.Equal(t, []float64{1, 0, 2, 0, 0, 3}, read.Values, layout)

		_, err = readHanded(t, sniff.Want{}, header, append(parts, byte(0))...)
		require.ErrorContains(t, err, "x.ccatable is damaged", layout)
	}
}

func TestHandedClaimsAreChecked(t *testing.T) {
	for header, want := range map[string]string{
		"ccaflow table 2\n{}": "install a newer one",
		"a,b\n1,2":            "does not start as one",
		handedStart + `{"shape": [4000000000, 0], "type": "f8", "layout": "rows"}`:                             "holds no table",
		handedStart + `{"shape": [4000000000, 4000000000], "type": "f8", "layout": "sparse_rows"}`:             "does not match its shape",
		handedStart + `{"shape": [1, 0], "type": "f8", "layout": "rows", "names": ["a"], "text": [{"at": 1}]}`: "its text does not match",
		handedStart + `{"shape": [0, 4000000000], "type": "f8", "layout": "rows", "ids": []}`:                  "holds no table",
		handedStart + `{"shape": [1, 0], "type": "f8", "layout": "rows", "ids": ["a", "b"]}`:                   "its names do not match",
	} {
		_, err := readHanded(t, sniff.Want{}, header)
		require.ErrorContains(t, err, want)
	}
}
