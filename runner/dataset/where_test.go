package dataset

import (
	"strings"
	"testing"
)

func TestWhereComesBeforeTheJoinsChecks(t *testing.T) {
	// b is not in y, e has no values, and a has a second row of another visit.
	spec := specOf(t, "id,u,v,w a,1,2,3 b,4,5,6 c,7,8,0 d,2,2,5 e,NA,NA,NA", "id,z d,4 e,5 c,3 a,1",
		"id,qc,visit a,pass,2.0 a,pass,1.0 b,fail,1.0 c,pass,1.0 d,fair,1.0 e,,1.0")
	spec.Where = []Condition{{Column: "qc", Values: []string{"Pass", "fair"}}, {Column: "visit", Values: []string{"1"}}}
	d := load(t, spec)
	if got := describe(d.Train); got != "[a c d][1 2 3 7 8 0 2 2 5][1 3 4][pass pass fair][1.0 1.0 1.0]" || d.Dropped != nil {
		t.Errorf("got %s, and %v dropped", got, d.Dropped)
	}
	for want, where := range map[string][]Condition{
		`no sample has "pas" in column "qc"; did you mean`: {{Column: "qc", Values: []string{"pas"}}},
		"no sample meets all":                              {{Column: "qc", Values: []string{"fail"}}, {Column: "visit", Values: []string{"2"}}},
		"leaves no sample of y.csv":                        {{Column: "qc", Values: []string{"fail"}}},
		`"site"`:                                           {{Column: "site", Values: []string{"A"}}},
	} {
		spec.Where = where
		if _, err := Load(t.Context(), spec, 0, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhereKeepsRowNumbers(t *testing.T) {
	spec := specOf(t, "u 0.1 0.2 0.3 0.4", "z 0.5 0.7 0.6 0.9", "qc pass fail pass pass")
	spec.Where = []Condition{{Column: "qc", Values: []string{"pass"}}}
	if got := describe(load(t, spec).Train); got != "[1 3 4][0.1 0.3 0.4][0.5 0.6 0.9][pass pass pass]" {
		t.Error(got)
	}
}

func TestWhereAppliesToHeldOutFiles(t *testing.T) {
	spec := specOf(t, "id,u a,1 b,2 c,3 d,4", "id,z a,5 b,7 c,6 d,9", "id,qc a,y b,n c,y d,y e,y f,n g,y h,y")
	spec.Where = []Condition{{Column: "qc", Values: []string{"y"}}}
	spec.Holdout = &Holdout{Views: []ViewSpec{{Name: "x", Source: source(t, "new", "id,u e,5 f,6 g,7 h,8")}}}
	if got := strings.Join(load(t, spec).Holdout.IDs, ""); got != "egh" {
		t.Error(got)
	}
}
