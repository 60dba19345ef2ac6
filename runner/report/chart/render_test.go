package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot/vg"
)

var galleryDir = flag.String("gallery", "", "folder to write every test figure to")

func TestSameBytes(t *testing.T) {
	for name, c := range gallery() {
		for _, format := range []string{"svg", "pdf", "png"} {
			if format == "png" && *galleryDir == "" && name != "bars" && name != "empty-graph" {
				continue // Pixels are slow.
			}
			first, err := Draw(c).Render(format)
			require.NoError(t, err, name)
			second, err := Draw(c).Render(format)
			require.NoError(t, err, name)
			assert.True(t, bytes.Equal(first, second), "%s.%s", name, format)
			if format == "pdf" {
				assert.Equal(t, 2, bytes.Count(first, []byte("Date (D:19700101")), name)
			}
			if *galleryDir != "" {
				require.NoError(t, os.WriteFile(filepath.Join(*galleryDir, name+"."+format), first, 0o600))
			}
		}
	}
	_, err := Draw(Bars{}).Render("gif")
	assert.ErrorContains(t, err, "svg, pdf or png")
}

func TestTextStaysText(t *testing.T) {
	decoder := xml.NewDecoder(bytes.NewReader(Draw(gallery()["bars"]).SVG()))
	var shown []byte
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		if data, ok := token.(xml.CharData); ok {
			shown = append(shown, data...)
		}
	}
	for _, want := range []string{awkward[0], awkward[1], "Größe été", awkward[3], "遺伝子", "</text><script>&"} {
		assert.Contains(t, string(shown), want)
	}
	assert.Equal(t, "éαЖ□□", printable("éαЖ遺🧬"))
}

func (l label) bounds() vg.Rectangle {
	w := textWidth(l.text, l.size)
	r := vg.Rectangle{Min: pt(-l.anchor*w, -0.2*l.size), Max: pt((1-l.anchor)*w, 0.8*l.size)}
	if l.angle != 0 {
		r = vg.Rectangle{Min: pt(-r.Max.Y, r.Min.X), Max: pt(-r.Min.Y, r.Max.X)}
	}
	return vg.Rectangle{Min: r.Min.Add(l.at), Max: r.Max.Add(l.at)}
}

func checkLayout(t *testing.T, name string, c Chart) {
	t.Helper()
	s := Draw(c).sheet
	inside := func(p vg.Point) bool { return p.X >= 0 && p.X <= s.width && p.Y <= 0 && p.Y >= -s.height }
	for i, l := range s.labels {
		a := l.bounds()
		require.True(t, inside(a.Min) && inside(a.Max), "%s clips %q at %v", name, l.text, a)
		for _, other := range s.labels[:i] {
			if overlap(a, other.bounds()) {
				t.Fatalf("%s: %q overlaps %q", name, l.text, other.text)
			}
		}
	}
	for _, h := range s.shapes() {
		centres, radius := h.circles()
		for _, l := range s.labels {
			if h.width == 0 && slices.ContainsFunc(centres, func(at vg.Point) bool { return overlap(around(at, 2*radius, 2*radius), l.bounds()) }) {
				t.Fatalf("%s: a dot covers %q", name, l.text)
			}
		}
		for _, part := range h.path {
			if !inside(part.Pos) {
				t.Fatalf("%s draws at %v", name, part.Pos)
			}
		}
	}
}

func TestNothingIsClippedOrOverlaps(t *testing.T) {
	for name, c := range gallery() {
		checkLayout(t, name, c)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(300) {
		size := math.Pow10(rng.IntN(40) - 20)
		n := 1 + rng.IntN(12)
		v := normals(seed, n, size, size*math.Pow10(2-rng.IntN(20)))
		names := series(n, func(int) string { return awkward[0][:1+rng.IntN(1+int(seed)%60)] })
		label := names[0]
		checkLayout(t, "scatter", Scatter{XLabel: label, YLabel: label, X: v, Y: v, Colours: Colouring{Shades: v}})
		checkLayout(t, "bars", Bars{XLabel: label, YLabel: label, Names: names, Values: v})
		checkLayout(t, "lines", Lines{XLabel: label, LogX: true, Curves: []Curve{{Name: label, X: v, Y: v}}})
		checkLayout(t, "circle", Circle{XLabel: label, YLabel: label, Names: names, X: normals(seed, n, 0, 0.3), Y: normals(seed+1, n, 0, 0.3)})
		checkLayout(t, "clustered", Clustered{Rows: names, Values: series(n, func(int) []float64 { return v })})
		checkLayout(t, "null", Histogram{Values: v, Observed: size})
		checkLayout(t, "heat", HeatMap{XLabel: label, YLabel: label, Rows: names, Columns: names, Values: [][]float64{v}})
	}
}

func TestDenseCircleNamesSomeAndCrossesNone(t *testing.T) {
	dense := Circle{Names: numbered("gene%d", 150), X: normals(1, 150, 0.6, 0.1), Y: normals(2, 150, 0, 0.15)}
	checkLayout(t, "dense circle", dense)
	s := Draw(dense).sheet
	names := slices.DeleteFunc(slices.Clone(s.labels), func(l label) bool { return !strings.HasPrefix(l.text, "gene") })
	assert.GreaterOrEqual(t, len(names), 10)
	leaders := s.shapes()[slices.IndexFunc(s.shapes(), func(h shape) bool { return h.width == 0.4 })].path
	for i := 0; i < len(leaders); i += 2 {
		for _, name := range names {
			assert.False(t, segment{leaders[i].Pos, leaders[i+1].Pos}.crosses(name.bounds()), name.text)
		}
	}
}

func TestShortenedNamesDiffer(t *testing.T) {
	side := strings.Repeat("w", 200)
	names := wrapAll([]string{side + "1" + side, side + "2" + side}, 100, 2)
	assert.NotEqual(t, names[0], names[1])
	assert.LessOrEqual(t, textWidth(names[0], small), vg.Length(100))
}

func TestTicks(t *testing.T) {
	var labels []string
	for _, tick := range append(span{-0.25, 0.65}.ticks(200, 0), span{-3.1, 0.1}.logTicks(200)...) {
		labels = append(labels, tick.Label)
	}
	assert.Equal(t, []string{"−0.2", "0", "0.2", "0.4", "0.6", "0.001", "0.01", "0.1", "1"}, labels)
}

func TestRoundingErrorsShareABin(t *testing.T) {
	_, counts := binned([]float64{1, 1 - 1e-15, 1 + 1e-15, math.NaN()})
	assert.Equal(t, 3.0, counts[len(counts)/2])
}

func TestScatterIsCompact(t *testing.T) {
	size := len(Draw(cloud(2000)).SVG())
	t.Log(size, "bytes")
	assert.Less(t, size, 30*2000)
}

func BenchmarkScatterSVG(b *testing.B) {
	c := cloud(2000)
	for b.Loop() {
		Draw(c).SVG()
	}
}

func TestSpotsLieOnTheirPoints(t *testing.T) {
	drawing := Draw(Scatter{X: []float64{0, math.NaN(), 1}, Y: []float64{0, 0, 5}, Hints: []string{"low", "lost", "high"}})
	spots := drawing.Spots()
	require.Len(t, spots, 2)
	assert.Equal(t, "high", spots[1].Hint)
	assert.Less(t, spots[1].Y, spots[0].Y)
	assert.Contains(t, string(drawing.SVG()), fmt.Sprintf("M%d %dh1", spots[1].X, spots[1].Y))
	assert.NotContains(t, string(drawing.SVG()), "high")
}

// The heights and the groups are those of R's hclust(dist(c(0, 10, 1, 14, 3)), "average").
func TestAverageLinkage(t *testing.T) {
	var heights []float64
	root := cluster([][]float64{{0}, {10}, {1}, {14}, {3}})
	var walk func(*branch)
	walk = func(b *branch) {
		if b.left != nil {
			walk(b.left)
			walk(b.right)
			heights = append(heights, b.height)
		}
	}
	walk(root)
	assert.Equal(t, []int{0, 2, 4, 1, 3}, root.leaves)
	assert.InDeltaSlice(t, []float64{1, 2.5, 4, 32.0 / 3}, heights, 1e-12)
}
