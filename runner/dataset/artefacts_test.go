package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func adviceOf(t *testing.T, spec Spec) Advice {
	t.Helper()
	_, err := Load(t.Context(), spec, 0, 1)
	advice, _ := errors.AsType[Advice](err)
	return advice
}

func TestMatchIDs(t *testing.T) {
	const x, y = "id,a P-1,1 2b,2 q,3 r,4 s,5", "id,b s,9 r,8 q,7 X2B,6 p.1,5"
	for name, c := range map[string]struct{ y, samples, match, want string }{
		"unset":             {y, "", "", `("P-1" and "p.1", "2b" and "X2B"); add ` + "`match_ids: loose`"},
		"loose":             {y, "who,g p_1,A 2B,B Q,C R,D S,E", "loose", "[P-1 2b q r s][1 2 3 4 5][5 6 7 8 9][A B C D E] dropped 0"},
		"exact":             {y, "", "exact", "dropped 4 (P-1, 2b, X2B, p.1)"},
		"clash":             {y + " P_1,4", "", "loose", `cannot tell some ids apart ("p.1" and "P_1")`},
		"in samples":        {"id,b q,1 r,3 s,2", "id,g q,A r,B S,C", "", `x.csv and design.csv have ids that differ only in case, punctuation or a leading X ("s" and "S")`},
		"matched already":   {"id,b q,1 r,3 s,2 S,4", "", "", "[q r s][3 4 5][1 3 2]"},
		"X before a letter": {"id,b q,1 r,3 2b,2 Xs,4", "", "loose", "[2b q r][2 3 4][2 1 3]"},
	} {
		spec := specOf(t, x, c.y, c.samples)
		spec.Join, spec.MatchIDs = "inner", c.match
		expect(t, name, spec, c.want)
	}
	if !adviceOf(t, specOf(t, x, y, "")).Loose {
		t.Error("the advice does not say that the ids match loosely")
	}
	expect(t, "sideways", specOf(t, "eid,a 11,1 12,2 13,3", "gene,X13,X11,X12 g1,6.5,4,5 g2,7,8,9", ""), "`transpose: true`")

	held := specOf(t, x, y, "")
	held.MatchIDs, held.Holdout = "loose", &Holdout{Views: specOf(t, "id,a t,6 u,7 p.1,8", "id,b t,1 u,2 p.1,3", "").Views}
	expect(t, "holdout", held, `repeats training samples in another spelling ("p.1" and "P-1")`)
}

func TestSampleWithoutValuesIsAbsent(t *testing.T) {
	const x, y = "id,a,b p,1,2 q,, r,3,1 s,4,4", "id,c,d,e s,1,2,3 r,NA,,NA q,,,4 p,5,6,7"
	spec := specOf(t, x, y, "id,g p,A q,B r,C s,D")
	expect(t, "strict", spec, "y.csv has no value at all for 1 of its samples (r)")
	if !adviceOf(t, spec).Join {
		t.Error("the advice is not an inner join")
	}
	spec.Join = "inner"
	expect(t, "inner", spec, "[p q s][1 2 NaN NaN 4 4][5 6 7 NaN NaN 4 1 2 3][A B D] dropped 1")

	spec.Samples = nil
	spec.Holdout = &Holdout{Views: specOf(t, "id,a,b t,1,1 u,2,2 v,3,3 w,4,4", "id,c,d,e t,,, u,1,1,1 v,2,2,2 w,3,3,3", "").Views}
	expect(t, "holdout", spec, "dropped 1 (t)] held [u v w]")

	unnamed := specOf(t, "a 1.5 2 3 4", "c,d,e 1.5,2,3 NA,NA,NA 4,5,6 7,8,9", "")
	unnamed.Join = "inner"
	expect(t, "by position", unnamed, "[1 3 4][1.5 3 4][1.5 2 3 4 5 6 7 8 9]")

	_, err := ReadNew(t.Context(), Spec{Views: spec.Views[1:]}, [][]string{{"c", "d", "e"}}, 1)
	if !strings.Contains(fmt.Sprint(err), "no value at all") {
		t.Errorf("new rows: got %v", err)
	}
}

func TestSharedAndConstantFeatures(t *testing.T) {
	spec := specOf(t,
		"id,a,size,one,age,gap p,1,7,1,30, q,2,8,1,40,5 r,3,9,1,50,5",
		"id,a,Size,one,age,other r,4,9,1,50,3 p,1,7,1,,1 q,2,8,1,40,2", "")
	expect(t, "shared", spec, "the views x, y share columns with the same name and values, which would correlate at 1 (Size, age)")
	if got := adviceOf(t, spec).Shared; !slices.Equal(got, []string{"Size", "age"}) {
		t.Errorf("the advice names %q", got)
	}
	spec.AllowSharedFeatures = true
	expect(t, "allowed", spec, `x.csv: view "x" is constant over the training rows in 2 of its features (one, gap)`)
	if got := load(t, spec).Views[1].Constant; !slices.Equal(got, []string{"one"}) {
		t.Errorf("the constant features are %q", got)
	}
}
