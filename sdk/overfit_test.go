package sdk_test

import (
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/sdk"
)

func TestOverfitCheck(t *testing.T) {
	for _, c := range []struct {
		check sdk.OverfitCheck
		want  string
	}{
		{sdk.OverfitCheck{Ranks: []int{10, 9}}, ""},
		{sdk.OverfitCheck{Ranks: []int{10, 10}}, "views a and b"},
		{sdk.OverfitCheck{Ranks: []int{10, 9}, Confounds: 1}, "views a and b"},
		{sdk.OverfitCheck{Ranks: []int{5, 5, 15}}, "views a and c, views b and c"},
		{sdk.OverfitCheck{Ranks: []int{19, 18}, Penalties: []float64{0.1, 0}}, ""},
		{sdk.OverfitCheck{Ranks: []int{19, 19}, Penalties: []float64{0.1, 0}}, "view b"},
	} {
		c.check.Names = []string{"a", "b", "c"}
		c.check.Rows = 20
		var subjects []string
		for _, warning := range c.check.Warnings() {
			subject, _, _ := strings.Cut(warning, " ha")
			subjects = append(subjects, subject)
		}
		if got := strings.Join(subjects, ", "); got != c.want {
			t.Errorf("%+v warns of %q, want %q", c.check, got, c.want)
		}
	}
}
