package results

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTableKeepsTextAsTextAndNumbersWhole(t *testing.T) {
	labels := []string{"=1+1", "@x", "-1.5", "-inf", `a,"b"`, "a;=b"}
	x := mat.NewDense(6, 1, []float64{0.1 + math.Nextafter(0.2, 1), math.Copysign(0, -1), 1e-300, math.NaN(), 1234567890, -2})
	var got strings.Builder
	if err := Table("t.csv", "id", labels, []string{"+cmd"}, x).Write(&got); err != nil {
		t.Fatal(err)
	}
	want := `id,'+cmd
'=1+1,0.30000000000000004
'@x,0
-1.5,1e-300
'-inf,NaN
"a,""b""",1234567890
"a;=b",-2
`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}
