package prep

import (
	"encoding/hex"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
)

func storedAndRead(t *testing.T, f Fitted) (read Fitted) {
	t.Helper()
	data, err := encoder.Marshal(f)
	if err == nil {
		err = decoder.Unmarshal(data, &read)
	}
	if err != nil {
		t.Fatal(err)
	}
	return read
}

// setRequired gives each required option the number 2 or a column, and other numbers their defaults.
func setRequired(op Operation) {
	for field, value := range reflect.ValueOf(op).Elem().Fields() {
		switch {
		case field.Tag.Get("default") != "" && value.CanFloat():
			number, _ := strconv.ParseFloat(field.Tag.Get("default"), 64)
			value.SetFloat(number)
		case field.Tag.Get("key") == "columns":
			value.Set(reflect.ValueOf([]string{"age"}))
		case field.Tag.Get("required") != "true":
		case value.Kind() == reflect.String:
			value.SetString("pair")
		default:
			value.Set(reflect.ValueOf(2).Convert(value.Type()))
		}
	}
}

func TestEveryOperationKeepsItsPromises(t *testing.T) {
	const n, p = 30, 4
	x := spreading(0, n, p)
	samples := &table.Frame{Columns: []*table.Column{numericColumn("age", mat.Col(nil, 0, spreading(1, n, 1))), labels("pair", n, func(row int) int { return row / 2 })}}
	for _, op := range Operations() {
		t.Run(op.Name(), func(t *testing.T) {
			setRequired(op)
			learnt, out := mustLearn(t, Recipe{op}, x, samples)
			fitted := storedAndRead(t, learnt)
			// with applies the stage to x with v in the last column of the first row, and returns that row.
			with := func(v float64) []float64 {
				changed := mat.DenseCopyOf(x)
				changed.Set(0, p-1, v)
				got, err := fitted.Apply(changed, samples)
				if err != nil {
					return nil
				}
				return matrix.Dense(got).RawRowView(0)
			}
			row := out.RawRowView(0)
			if !fitted.Fits(p) || !slices.Equal(with(x.At(0, p-1)), row) {
				t.Fatal("storing the stage changed it")
			}
			step := floats.SubTo(make([]float64, len(row)), with(x.At(0, p-1)+1), row)
			leap := floats.SubTo(make([]float64, len(row)), with(x.At(0, p-1)+100), row)
			floats.Scale(0.01, leap)
			linear := floats.EqualApprox(step, leap, 1e-9)
			moved := floats.Count(func(v float64) bool { return v != 0 }, step)

			gapped := mat.DenseCopyOf(x)
			gapped.Set(0, p-1, math.NaN())
			traits := op.Traits()
			gaps := 0
			if traits.Missing != Blocks {
				_, got := mustLearn(t, Recipe{op}, gapped, samples)
				gaps = floats.Count(math.IsNaN, got.RawMatrix().Data)
			}
			scaling := fitted.Scaling(p)
			for promise, broken := range map[string]bool{
				"Words":         traits.Words == "",
				"Linear":        traits.Linear && (!linear || traits.Missing == Fills),
				"AnyValue":      traits.AnyValue && with(-1e9) == nil,
				"KeepsFeatures": traits.KeepsFeatures && len(fitted.Origins(p)) != len(row),
				"Missing":       traits.Missing == Fills && gaps > 0 || gaps > 1,
				"elementwise":   fitted.Elementwise() && moved > 1,
				"scaling":       scaling != nil && (!linear || math.Abs(step[len(row)-1]-scaling.Factors[len(row)-1]) > 1e-9),
			} {
				if broken {
					t.Errorf("it does not do as %s says", promise)
				}
			}
		})
	}
}

func TestStagesKeepTheBytesOfFormat1(t *testing.T) {
	// [{"log1p": {}}, {"clr": {"pseudocount": 1.0}}, {"selection": {"kept": [0, 1]}}]
	const want = "83a1656c6f673170a0a163636c72a16b70736575646f636f756e74fb3ff0000000000000a16973656c656374696f6ea1646b657074820001"
	data, err := encoder.Marshal(Fitted{&Log1p{}, &LogRatios{Pseudocount: 1}, &Selection{[]int{0, 1}}})
	if err != nil || hex.EncodeToString(data) != want {
		t.Errorf("got %x, %v", data, err)
	}
}

func TestDamagedStagesAreRefused(t *testing.T) {
	type object = map[string]any
	for name, stage := range map[string]any{
		"null":            nil,
		"no map":          3,
		"no key":          object{},
		"two keys":        object{"log1p": object{}, "clr": object{}},
		"an unknown key":  object{"cube": object{}},
		"null fields":     object{"clr": nil},
		"a wrong type":    object{"fill": object{"values": "text"}},
		"a wrong width":   object{"fill": object{"values": []float64{1, 2}}},
		"an absent field": object{"projection": object{}},
	} {
		data, _ := encoder.Marshal([]any{stage})
		var fitted Fitted
		if decoder.Unmarshal(data, &fitted) == nil && fitted.Fits(1) {
			t.Errorf("a stage with %s passed", name)
		}
	}
}
