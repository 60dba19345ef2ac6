package report

import (
	"image/color"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The colours are Okabe and Ito's, which colour-blind readers can tell apart.
var (
	blue       = color.NRGBA{R: 0, G: 114, B: 178, A: 255}
	vermillion = color.NRGBA{R: 213, G: 94, B: 0, A: 255}
)

// marks puts data on a plot whose axes are styled and labelled already.
type marks func(*plot.Plot) error

func scatter(points plotter.XYs) marks {
	return func(p *plot.Plot) error {
		dots, err := plotter.NewScatter(points)
		if err != nil {
			return err
		}
		dots.GlyphStyle = draw.GlyphStyle{Color: blue, Radius: 1.5, Shape: draw.CircleGlyph{}}
		p.Add(dots)
		return nil
	}
}

// histogram draws finite values as bars, and the observed one as a line.
func histogram(values []float64, observed float64) marks {
	return func(p *plot.Plot) error {
		if len(values) > 0 {
			p.Add(&plotter.Histogram{Bins: binned(values), FillColor: blue, LineStyle: draw.LineStyle{Color: blue, Width: 0.25}})
		}
		p.Y.Min, p.Y.Max = 0, max(p.Y.Max, 1)
		if !finite(observed) {
			return nil
		}
		line, err := plotter.NewLine(plotter.XYs{{X: observed}, {X: observed, Y: p.Y.Max}})
		if err != nil {
			return err
		}
		line.LineStyle = draw.LineStyle{Color: vermillion, Width: 1.5, Dashes: []vg.Length{4, 2}}
		p.Add(line)
		// Leave room for the legend above the data, and for the line beside it.
		pad := max(0.04*(p.X.Max-p.X.Min), 0.001)
		p.X.Min, p.X.Max, p.Y.Max = p.X.Min-pad, p.X.Max+pad, 1.15*p.Y.Max
		p.Legend.Top = true
		p.Legend.Add("observed "+decimal(observed), line)
		return nil
	}
}

// binned sets a least bin width, which plotter.NewHist does not: a saturated
// model's null correlations differ from 1 by rounding alone.
func binned(values []float64) []plotter.HistogramBin {
	const count, narrowest = 25, 0.001
	low := floats.Min(values)
	width := max((floats.Max(values)-low)/count, narrowest)
	var bins []plotter.HistogramBin
	for _, v := range values {
		i := min(int((v-low)/width), count-1)
		for len(bins) <= i {
			from := low + float64(len(bins))*width
			bins = append(bins, plotter.HistogramBin{Min: from, Max: from + width})
		}
		bins[i].Weight++
	}
	return bins
}
