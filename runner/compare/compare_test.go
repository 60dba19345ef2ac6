package compare

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

// compareFile compares folders a and b, which are equal but for one file.
func compareFile(t *testing.T, name, a, b string) (*Outcome, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for dir, content := range map[string]string{"a": a, "b": b} {
		for _, file := range [][2]string{{"result.json", `{"warnings": []}`}, {name, content}} {
			if err := os.MkdirAll(filepath.Join(dir, "s"), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, "s", file[0]), []byte(file[1]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return Folders(t.Context(), "a", "b", 1e-6)
}

func npyOf(t *testing.T, rows int, values ...float64) string {
	t.Helper()
	var file bytes.Buffer
	if err := npy.Write(&file, mat.NewDense(rows, len(values)/rows, values)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestDifferences(t *testing.T) {
	for _, c := range []struct{ why, file, a, b, want string }{
		{"rounding", "t.csv", "id,x,y\np,1e-17,5000.5", "id,x,y\r\np,-1e-9,5000.501\r\n", ""},
		{"order", "t.csv", "id,x,y\np,1,2\nq,3,4", "id,y,x\nq,4,3\np,2,1", ""},
		{"iterations", "result.json", `{"n_iter": 7}`, `{"n_iter": 8}`, ""},
		{"model", "model.ccaflow", "one", "other", ""},
		{"page", "report.html", "one", "other", ""},
		{"cell", "t.csv", "id,x\np,0.5", "id,x\np,0.500002", "1 changed, by up to 2e-06\n  row p, column x: 0.5 -> 0.500002"},
		{"NaN", "t.csv", "id,x\np,0.5", "id,x\np,NaN", "0.5 -> NaN"},
		{"infinity", "t.csv", "id,x\np,0.5", "id,x\np,+Inf", "0.5 -> +Inf"},
		{"blank", "t.csv", "id,x\np,0", "id,x\np,", `"0" -> ""`},
		{"ids are text", "t.csv", "id,x\n007,1", "id,x\n7,1", "row 007: only in a\n  row 7: only in b"},
		{"column", "t.csv", "id,x\np,1", "id,x,y\np,1,2", "column y: only in b"},
		{"repeated label", "t.csv", "id,x\np,1\np,2", "id,x\np,1\np,3", "row p (#2), column x: 2 -> 3"},
		{"many", "t.csv", "id,a,b,c,d,e,f,g\np,0,0,0,0,0,0,0", "id,a,b,c,d,e,f,g\np,1,1,1,1,1,9,1", "and 2 more\n  largest: row p, column f: 0 -> 9"},
		{"count", "result.json", `{"n": 5000000}`, `{"n": 5000001}`, "by up to 1\n"},
		{"null", "result.json", `{"r": [1, 0]}`, `{"r": [1, null]}`, "r[1]: 0 -> null"},
		{"length", "result.json", `{"r": [1]}`, `{"r": [1, 2]}`, "r: [1] -> [1,2]"},
		{"key", "result.json", `{"r": 1, "q": null}`, `{"r": 1}`, "q: only in a"},
		{"small parameter", "result.json", `{"params": {"c": [1e-8]}}`, `{"params": {"c": [1e-7]}}`, "params.c[0]: 1e-08 -> 1e-07"},
		{"n_iter as a parameter", "result.json", `{"params": {"n_iter": 1}}`, `{"params": {"n_iter": 2}}`, "params.n_iter: 1 -> 2"},
		{"array", "n.npy", npyOf(t, 2, 1, 2, 3, 4, 5, 6), npyOf(t, 2, 1, 2, 3, 4.5, 5, 6), "index [1 0]: 4 -> 4.5"},
		{"shape", "n.npy", npyOf(t, 2, 1, 2), npyOf(t, 1, 1, 2), "shape: [2 1] -> [1 2]"},
	} {
		t.Run(c.why, func(t *testing.T) {
			outcome, err := compareFile(t, c.file, c.a, c.b)
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(outcome.Differences, "\n"); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNaNOnBothSidesIsNamed(t *testing.T) {
	for file, content := range map[string]string{"t.csv": "id,x\np,NaN", "result.json": `{"r": [null]}`} {
		outcome, err := compareFile(t, file, content, content)
		if err != nil || outcome.Differences != nil || !slices.Equal(outcome.Undefined, []string{"s/" + file}) {
			t.Errorf("%s: %+v, %v", file, outcome, err)
		}
	}
}

func TestEquallyDamagedFilesDoNotPass(t *testing.T) {
	whole := npyOf(t, 1, 1, 2)
	for _, c := range [][2]string{
		{"t.csv", ""},
		{"t.csv", "id,x\np"},
		{"result.json", "null"},
		{"result.json", "{"},
		{"n.npy", ""},
		{"n.npy", whole[:len(whole)-8]},
		{"n.npy", strings.Replace(whole, "shape", "shope", 1)},
	} {
		if _, err := compareFile(t, c[0], c[1], c[1]); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}
