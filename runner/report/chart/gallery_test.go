package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
)

func normals(seed uint64, n int, mean, sd float64) []float64 {
	rng := rand.New(rand.NewPCG(seed, 1))
	return series(n, func(int) float64 { return mean + sd*rng.NormFloat64() })
}

func series[T any](n int, at func(int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = at(i)
	}
	return all
}

func numbered(format string, n int) []string {
	return series(n, func(i int) string { return fmt.Sprintf(format, i) })
}

func cloud(n int) Scatter {
	return Scatter{
		XLabel: "genes, dimension 1", YLabel: "lipids, dimension 1", X: normals(1, n, 0, 1), Y: normals(2, n, 0, 1),
		HeldOut: series(n, func(i int) bool { return i%5 == 0 }), Others: "cross-validated", Colours: Colouring{Name: "age", Shades: normals(1, n, 50, 9)},
	}
}

const long = "left_hemisphere_superior_frontal_%02d_gyrus_cortical_thickness"

var awkward = []string{fmt.Sprintf(long, 1), fmt.Sprintf(long, 2), "Größe e\u0301te\u0301", "αβγ Жизнь", "遺伝子発現量の測定値と脂質濃度の比較についての長い名前 🧬", "</text><script>&\x00\x1b\xff\uFFFF\n)\\"}

func gallery() map[string]Chart {
	nan := math.NaN()
	grouped := cloud(150)
	grouped.XLabel, grouped.YLabel, grouped.Colours.Labels = awkward[0], awkward[1], awkward
	grouped.Colours.Groups = series(150, func(i int) int { return i%7 - 1 })
	grid := func(n, m int) [][]float64 {
		return series(n, func(i int) []float64 { return normals(uint64(i), m, 0.5, 0.1) })
	}
	x, y := []float64{1e-4, 1e-3, 0.01, 0.1, 1}, []float64{0.3, 0.5, 0.62, 0.6, 0.4}
	shifted := func(by float64) []float64 { return series(5, func(i int) float64 { return y[i] + by }) }
	views := Colouring{Labels: awkward[:3], Groups: []int{0, 0, 0, 1, 1, 2}}
	return map[string]Chart{
		"scatter-groups": grouped,
		"scatter-shades": cloud(2000),
		"scatter-one":    Scatter{XLabel: "x", YLabel: "y", X: []float64{1e-9, nan}, Y: []float64{3e12, math.Inf(1)}},
		"bars": Bars{
			XLabel: "loading", YLabel: "feature", Names: awkward, Values: []float64{0.9, -0.7, 0.5, nan, 0.2, -0.1},
			Lower: []float64{0.8, -0.9, 0.2}, Upper: []float64{1, -0.5, 0.7}, Marked: []bool{true, true}, MarkLabel: "interval excludes 0",
		},
		"bars-one": Bars{XLabel: awkward[0], YLabel: awkward[1], Names: []string{"a"}, Values: []float64{0}},
		"lines-log": Lines{
			XLabel: "c", YLabel: "correlation", LogX: true, Best: &[2]float64{0.01, 0.62},
			Curves: []Curve{{Name: "mean", X: x, Y: y, Lower: shifted(-0.05), Upper: shifted(0.05), Dots: true}, {X: x, Y: shifted(0.08)}},
		},
		"lines-named": Lines{XLabel: "kernel", YLabel: "r", Ticks: awkward[:5], Curves: []Curve{{Name: "mean", X: []float64{0, 1, 2, 3, 4}, Y: []float64{1, 2, nan, 2, 3}}}},
		"lines-flat":  Lines{LogX: true, Curves: []Curve{{X: []float64{1, 1 + 2e-16}, Y: y}}},
		"heat":        HeatMap{XLabel: "c of genes", YLabel: "c of lipids", ColourLabel: "correlation", Columns: numbered("0.%d", 5), Rows: numbered("0.0%d", 4), Values: grid(4, 5), Best: &[2]int{1, 2}},
		"heat-one":    HeatMap{XLabel: "a", YLabel: "b", ColourLabel: "r", Columns: awkward[:1], Rows: awkward[1:2], Values: grid(1, 1)},
		"heat-40":     HeatMap{XLabel: "a", YLabel: "b", ColourLabel: "r", Columns: numbered("0.0%d", 40), Rows: numbered("%d", 40), Values: grid(40, 40), Best: &[2]int{39, 39}},
		"null":        Histogram{XLabel: "correlation", YLabel: "permutations", Values: normals(3, 999, 0.3, 0.05), Observed: 0.8123},
		"null-flat":   Histogram{XLabel: "correlation", YLabel: "permutations", Values: normals(3, 99, 1, 1e-16), Observed: 1},
		"dots":        Bars{XLabel: "correlation", Names: awkward[:5], Values: y, Lower: shifted(-0.1), Upper: shifted(0.1), Dots: true},
		"circle":      Circle{XLabel: "x", YLabel: "y", Names: awkward, X: []float64{1, -1, 0, 0.01, 0.5, nan}, Y: []float64{1, 0, 0, 0, -1, 0}, Colours: views},
		"clustered":   Clustered{Rows: awkward, Values: grid(6, 150), RowColours: views, Annotations: []Colouring{grouped.Colours, cloud(150).Colours}},
		"links":       Links{Names: awkward, Colours: views, Edges: []Edge{{0, 3, 0.9}, {1, 5, -0.5}, {4, 5, 0.3}}},
		"graph":       Graph{[]Node{{"data", "preprocess", nil}, {awkward[0], "search", []int{0}}, {"ridge", "fit", []int{0}}, {"test", "permtest", []int{1}}, {"report", "report", []int{0, 2, 3}}}},
		"graph-100": Graph{series(100, func(i int) Node {
			return Node{fmt.Sprint("step", i), "fit", []int{i / 4, i / 9}[:min(i, 2)]}
		})},
		"empty-scatter": Scatter{X: []float64{nan}, Y: []float64{nan}, Colours: Colouring{Shades: []float64{nan}}},
		"empty-bars":    Bars{}, "empty-lines": Lines{LogX: true}, "empty-heat": HeatMap{},
		"empty-null": Histogram{Observed: nan}, "empty-circle": Circle{}, "empty-graph": Graph{},
	}
}
