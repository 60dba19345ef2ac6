package dataset

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

// source saves a table whose rows are separated by spaces.
func source(t *testing.T, name, rows string) table.Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), name+".csv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(rows, " ", "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return table.Source{Path: path}
}

func specOf(t *testing.T, x, y, samples string) Spec {
	t.Helper()
	spec := Spec{Views: []ViewSpec{{Name: "x", Source: source(t, "x", x)}, {Name: "y", Source: source(t, "y", y)}}}
	if samples != "" {
		spec.Samples = new(source(t, "design", samples))
	}
	return spec
}

func load(t *testing.T, spec Spec) *Dataset {
	t.Helper()
	d, err := Load(t.Context(), spec, 0, 2)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func describe(rows *Rows) string {
	text := fmt.Sprint(rows.IDs)
	for _, x := range rows.X {
		text += fmt.Sprint(matrix.Dense(x).RawMatrix().Data)
	}
	if rows.Samples != nil {
		for _, column := range rows.Samples.Columns {
			text += fmt.Sprint(column.Text)
		}
	}
	return text
}

// expect checks the training and held-out rows, or the error, for a piece of text.
func expect(t *testing.T, name string, spec Spec, want string) {
	t.Helper()
	d, err := Load(t.Context(), spec, 0, 2)
	got := fmt.Sprint(err)
	if err == nil {
		got = fmt.Sprint(describe(d.Train), " dropped ", len(d.Dropped), d.Notes, d.Warnings)
		if d.Holdout != nil {
			got += " held " + describe(d.Holdout)
		}
	}
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %s\nwant %s", name, got, want)
	}
}

func TestJoin(t *testing.T) {
	const x = "id,a p,1 q,2 r,3"
	for name, c := range map[string]struct{ x, y, samples, want string }{
		"first view's order":    {x, "mouse,b r,6 p,4 q,5", "name,g z,D q,B r,C p,A", "[p q r][1 2 3][4 5 6][A B C]"},
		"numeric ids":           {"eid,a 11,1 12,2 13,3", "EID,b 13,6 11,4 12,5", "eid,g 12,B 13,C 11,A", "[11 12 13][1 2 3][4 5 6][A B C]"},
		"numeric, one named":    {"id,a 11,1 12,2 13,3", "subject,b 13,6 11,4 12,5", "", "[11 12 13][1 2 3][4 5 6]"},
		"numeric beside index":  {",eid,a 0,11,1 1,12,2 2,13,3", ",eid,b 0,13,6 1,11,4 2,12,5", "", "[11 12 13][1 2 3][4 5 6]"},
		"numeric, disjoint":     {"eid,a 11,1 12,2 13,3", "eid,b 21,4 22,5 23,6", "", "y.csv lacks 3 of the ids in x.csv (11, 12, 13)"},
		"numeric, repeated":     {"eid,a 11,1 12,2 13,3", "eid,b 11,4 11,5 13,6", "", `y.csv: ids repeat in column "eid": "11" (line 2 and line 3)`},
		"numeric, two names":    {"eid,a 11,1 12,2 13,3", "subject,b 13,6 11,4 12,5", "", "may be ids; set `id`"},
		"negative id":           {"eid,a -1,1 12,2 13,3", "eid,b 13,6 -1,4 12,5", "", "[-1 12 13][1 2 3][4 5 6]"},
		"ids like decimals":     {"mouse,a 1.1,1 1.2,2 2.1,3", "Mouse,b 2.1,6 1.1,4 1.2,5", "", `column "mouse" has the same distinct numbers in x.csv and y.csv`},
		"ids in a later column": {"a,eid 1.5,11 2,12 3,13", "b,eid 6.5,13 4,11 5,12", "", `column "eid" has the same distinct numbers`},
		"second id column":      {"FID,IID,a 1,11,1 2,12,2 3,13,3", "FID,IID,b 3,13,6 1,11,4 2,12,5", "", `column "IID" has the same distinct numbers`},
		"same feature names":    {"a,b 1.5,1 2,1 3,2", "a,b 1.5,1 5,2 6,2", "", "[1 2 3][1.5 1 2 1 3 2][1.5 1 5 2 6 2]"},
		"sideways, numeric ids": {"eid,a 11,1 12,2 13,3", "gene,13,11,12 g1,6.5,4,5 g2,7,8,9", "", "`transpose: true`"},
		"by position":           {"a 1.5 2 3", "b 4.5 5 6", "g A B A", "[1 2 3][1.5 2 3][4.5 5 6][A B A] dropped 0 [no file has ids"},
		"R and pandas counts":   {",a 1,1.5 2,2 3,3", ",b 0,4.5 1,5 2,6", "", "[1 2 3][1.5 2 3][4.5 5 6]"},
		"unequal lengths":       {"a 1.5 2 3", "b 4.5 5", "", "x.csv has 3 rows and y.csv has 2"},
		"gaps out of line":      {"a 1.5  2 3", "b 4.5 5  6", "", "empty rows in different places"},
		"ids in one file":       {x, "b 4.5 5 6", "", "set `id: none`"},
		"extra id":              {x, "id,b p,4 q,5 r,6 s,7", "", "x.csv lacks 1 of the ids in y.csv (s); add them, or keep all samples with `join: outer`, or the common ones with `join: inner`"},
		"undescribed sample":    {x, x, "id,g p,A q,B", "design.csv lacks 1 of the ids in x.csv (r)"},
		"lost zeros":            {"id,a 007,1 008,2 009,3", "id,b 7,4 8,5 9,6", "", `it has "7" on line 2, but ids are text`},
		"empty id":              {x, "id,b p,4 ,5 r,6", "", "y.csv: line 3 has no id"},
		"row of totals":         {x + " Total,6", x + " Total,6", "", "looks like a summary"},
		"sideways":              {x, "gene,p,q,r b,4,5,6 c,7,8,9", "", "`transpose: true`"},
		"all files' problems":   {"id,a p,one q,2", "id,b p,4 q,inf", "", "`skip`\ny.csv: line 3"},
	} {
		expect(t, name, specOf(t, c.x, c.y, c.samples), c.want)
	}
	inner := specOf(t, x+" s,4", "id,b t,9 s,7 r,6 p,4", "")
	inner.Join = "inner"
	expect(t, "inner", inner, "[p r s][1 3 4][4 6 7] dropped 2 [] [`join: inner` kept the 3 samples that all files have, and dropped 2 (q, t)]")
	turned := specOf(t, "eid,a 11,1 12,2 13,3", "gene,13,11,12 b,6,4,5", "")
	turned.Views[1].Transpose = true
	expect(t, "transposed, numeric ids", turned, "[11 12 13][1 2 3][4 5 6]")
	ranks := specOf(t, "a,b 1.5,1 2,2 3,3", "c,b 4.5,3 5,1 6,2", "")
	ranks.Views[0].ID, ranks.Views[1].ID = "none", "none"
	expect(t, "ranks", ranks, "[1.5 1 2 2 3 3][4.5 3 5 1 6 2]")
	oneFile := specOf(t, "id,a1,b,a2 p,1,4,7 q,2,5,8 r,3,6,9", "", "")
	oneFile.Views[1].Path = oneFile.Views[0].Path
	oneFile.Views[0].Columns, oneFile.Views[1].Exclude = []string{"A*"}, []string{"a?"}
	expect(t, "one file, two views", oneFile, "[p q r][1 7 2 8 3 9][4 5 6]")
	declined := specOf(t, "a 1.5 2 3", "id,b p,4 q,5 r,6", "")
	declined.Views[0].ID = "none"
	expect(t, "id: none", declined, "[p q r][1.5 2 3][4 5 6]")
}

func TestStatedHoldout(t *testing.T) {
	const x, design = "id,a,c p,1,0 q,2,0 r,3,0", "id,family,site p,1,A q,1,A r,2,A s,3,B t,4,B u,4,B v,2.0,B w,,B"
	for name, c := range map[string]struct{ held, want string }{
		"columns by name": {"id,note,C,a s,x,0,4 t,y,0,5 u,z,0,6", "held [s t u][4 0 5 0 6 0][4 0 5 0 6 0][3 4 4][B B B]"},
		"column lacking":  {"id,c s,0 t,0 u,0", "lacks columns of the training data: a"},
		"repeated sample": {"id,a,c s,4,0 t,5,0 p,6,0", "repeats training samples (p)"},
		"shared block":    {"id,a,c s,4,0 t,5,0 v,6,0", `held-out sample "v" and training sample "r" share the group`},
		"no block":        {"id,a,c s,4,0 t,5,0 w,6,0", `sample "w" has no label`},
		"too few":         {"id,a,c s,4,0 t,5,0", "3 training and 2 held-out"},
	} {
		spec := specOf(t, x, x, design)
		spec.AllowSharedFeatures = true
		spec.Blocks, spec.Holdout = "Family", &Holdout{Views: specOf(t, c.held, c.held, "").Views}
		expect(t, name, spec, c.want)
	}

	unnamed := specOf(t, "a 1.5 2 3", "b 4.5 5 6", "")
	unnamed.Holdout = &Holdout{Views: specOf(t, "a 1.5 2 8.5", "b 9.5 5 7", "").Views}
	expect(t, "identical row", unnamed, "held-out row 2 is identical to training row 2")

	const six = "id,a s,4 p,1 t,5 q,2 r,3 u,6"
	byColumn := specOf(t, six, six, design)
	byColumn.AllowSharedFeatures = true
	byColumn.Blocks, byColumn.Holdout = "family", &Holdout{Column: "site", Value: "b"}
	expect(t, "column", byColumn, "held [s t u][4 5 6][4 5 6]")
	byColumn.Holdout.Value = "C"
	expect(t, "unknown value", byColumn, "choose from B, A")
	byColumn.Views, byColumn.Holdout.Value = specOf(t, six+" v,7", six+" v,7", "").Views, "B"
	expect(t, "two spellings of a block", byColumn, `column "family" has both "2" and "2.0"`)
	byColumn.Samples = new(source(t, "design", strings.Replace(design, "2.0", "2", 1)))
	expect(t, "column across a block", byColumn, "share the group")
	byColumn.Samples = new(source(t, "design", "id,family,site p,1.1,1.0 q,1.1,1.0 r,1_11,1.0 s,1.10,2.0 t,1.10,2.0 u,11_1,2.0 v,111,2.0"))
	byColumn.Holdout.Value = "2"
	expect(t, "labels are text", byColumn, "held [s t u v]")
}

func TestFractionHoldsOutWholeBlocksAndKeepsRowsPaired(t *testing.T) {
	const n, blockSize = 60, 3
	draws := map[string]bool{}
	for seed := range uint64(10) {
		var held []string
		for _, scale := range []int{1, -7} {
			x, y, design := "id,a", "id,b", "id,family"
			for i, shuffled := range rand.New(rand.NewPCG(seed, uint64(scale+7))).Perm(n) {
				x += fmt.Sprintf(" s%d,%d", i, scale*i)
				y += fmt.Sprintf(" s%d,%d", shuffled, shuffled)
				design += fmt.Sprintf(" s%d,f%d", shuffled, shuffled/blockSize)
			}
			spec := specOf(t, x, y, design)
			spec.Blocks, spec.Holdout = "family", &Holdout{Fraction: 0.25}
			d, err := Load(t.Context(), spec, seed, 1)
			if err != nil {
				t.Fatal(err)
			}
			if d.Train.Len() != 45 || d.Holdout.Len() != 15 || d.checkApart(true) != nil {
				t.Fatalf("seed %d: held out %v", seed, d.Holdout.IDs)
			}
			for _, rows := range []*Rows{d.Train, d.Holdout} {
				for i, id := range rows.IDs {
					sample := int(rows.X[1].At(i, 0))
					if id != fmt.Sprint("s", sample) || int(rows.X[0].At(i, 0)) != scale*sample || rows.Samples.Columns[0].Text[i] != fmt.Sprint("f", sample/blockSize) {
						t.Fatalf("seed %d: the rows of %s are mixed up", seed, id)
					}
				}
			}
			if held != nil && !slices.Equal(held, d.Holdout.IDs) {
				t.Errorf("seed %d: the draw depends on the values", seed)
			}
			held = d.Holdout.IDs
		}
		draws[fmt.Sprint(held)] = true
	}
	if len(draws) < 10 {
		t.Errorf("10 seeds gave %d draws", len(draws))
	}
}

func TestHashAndMissingValues(t *testing.T) {
	const y = "id,b p,4 q,5 r,6"
	hash := func(x string) [32]byte {
		d := load(t, specOf(t, x, y, ""))
		return d.Hash(d.Train, 0)
	}
	const x = "id,a p,0 q,NA r,1.5"
	if hash("mouse;a p;-0 q; r;1,50") != hash(x) {
		t.Error("saving the file another way changed the hash")
	}
	for _, other := range []string{"id,c p,0 q,NA r,1.5", "id,a q,0 p,NA r,1.5", "id,a p,0 q,0 r,1.5"} {
		if hash(other) == hash(x) {
			t.Errorf("%s has the same hash", other)
		}
	}
	d := load(t, specOf(t, x, y, ""))
	if err := d.CheckComplete(0); d.Missing(0) != 1 || !strings.Contains(fmt.Sprint(err), `x.csv: sample "q" has no value in column "a"`) {
		t.Errorf("got %d missing and %v", d.Missing(0), err)
	}
	if err := d.CheckComplete(1); err != nil {
		t.Error(err)
	}
}

func TestReadNewMatchesColumnsByName(t *testing.T) {
	views := []ViewSpec{{Name: "x", Source: source(t, "x", "eid,B,note,a 11,2,x,1 12,4,y,3")}}
	d, err := ReadNew(t.Context(), Spec{Views: views}, [][]string{{"a", "b"}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(d.Train.Take([]int{1, 0})); got != "[12 11][3 4 1 2]" {
		t.Errorf("got %s", got)
	}
}
