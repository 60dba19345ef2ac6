package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const plotHeight, namesWidth vg.Length = 160, 156

// axis is numeric, unless it has names for the values 0, 1, 2, ...
type axis struct {
	label string
	span
	names []string
	// log says that the values are logarithms, and whole that they are counts.
	log, whole bool
}

func named(label string, names []string) axis {
	return axis{label: label, span: span{-0.5, float64(max(len(names), 1)) - 0.5}, names: append([]string{}, names...)}
}

// rows is an axis with the first name at the top, and the height that it needs.
func rows(label string, names []string, width, least vg.Length) (axis, vg.Length) {
	a := named(label, wrapAll(names, width, 3))
	_, tallest := largest(a.names)
	return a, max(vg.Length(len(names))*max(tallest+3, least), 40)
}

func (a axis) marks(length vg.Length) (ticks []plot.Tick) {
	switch {
	case a.names != nil:
		for i, name := range a.names {
			if name != "" {
				ticks = append(ticks, plot.Tick{Value: float64(i), Label: name})
			}
		}
		return ticks
	case a.log:
		return a.logTicks(length)
	case a.whole:
		return a.ticks(length, 1)
	}
	return a.ticks(length, 0)
}

// columns fits names side by side, or else turns them upright, and thins them if it must.
func columns(names []string, length vg.Length) (fitted []string, upright bool) {
	pitch := length / vg.Length(max(len(names), 1))
	if widest, _ := largest(wrapAll(names, figureWidth, 1)); widest <= pitch-4 {
		return wrapAll(names, pitch, 1), false
	}
	if pitch >= 60 {
		return wrapAll(names, pitch-6, 5), false
	}
	fitted = wrapAll(names, 110, min(max(int(pitch/(small*leading)), 1), 3))
	stride := int(math.Ceil(float64(small * leading / pitch)))
	for i := range fitted {
		if i%stride != 0 {
			fitted[i] = ""
		}
	}
	return fitted, true
}

// frame is the area between a pair of axes.
type frame struct {
	vg.Rectangle
	xs, ys span
}

func (f frame) x(v float64) vg.Length { return f.Min.X + f.Size().X*vg.Length(f.xs.share(v)) }
func (f frame) y(v float64) vg.Length { return f.Min.Y + f.Size().Y*vg.Length(f.ys.share(v)) }

func (f frame) at(x, y float64) vg.Point { return pt(f.x(x), f.y(y)) }

// axes adds a frame of a given height to the sheet.
func (s *sheet) axes(x, y axis, height vg.Length) frame {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle, a.Tick.Label = s.style(large), s.style(small)
		a.Padding, a.Label.Padding, a.Tick.Length = 0, 4, 3
		a.Color, a.Tick.Color = ink, ink
	}
	// Left to gonum, labels would touch their ticks.
	p.X.Tick.Label.YAlign, p.X.Tick.Label.Handler = text.YTop, s.typesetter(0, -2)
	p.Y.Tick.Label.XAlign, p.Y.Tick.Label.YAlign = text.XRight, text.YCenter
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = x.low, x.high, y.low, y.high
	if y.names != nil {
		p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
		y.span = span{y.high, y.low}
		height = max(height, min(textWidth(y.label, large)+1, 100))
	}
	p.Y.Label.Text = wrap(y.label, large, height, 3)
	p.Y.Tick.Marker = plot.ConstantTicks(y.marks(2 * height))
	p.X.Tick.Marker = plot.ConstantTicks(nil)

	// What is left for the data is known only by trial.
	area := func(height vg.Length) draw.Canvas {
		return draw.Canvas{Canvas: s, Rectangle: vg.Rectangle{Min: pt(margin, -s.height-height), Max: pt(s.width-margin, -s.height)}}
	}
	trial := func() vg.Point { return p.DataCanvas(area(height + plotHeight)).Size() }
	length := trial().X
	if x.names != nil {
		var upright bool
		if x.names, upright = columns(x.names, length); upright {
			p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
			p.X.Tick.Label.Handler = s.typesetter(-0.2*small, -4)
		}
	}
	ticks := x.marks(0.9 * length)
	p.X.Tick.Marker = plot.ConstantTicks(ticks)
	if x.names == nil && len(ticks) > 0 {
		// Gonum makes room for the last label, but not for the first.
		start := s.width - 2*margin - length + 0.8*length*vg.Length(x.share(ticks[0].Value))
		p.Y.Padding = max(textWidth(ticks[0].Label, small)/2-start, 0)
	}
	p.X.Label.Text = wrap(x.label, large, length, 4)
	whole := area(2*height + plotHeight - trial().Y)
	p.Draw(whole)
	s.height += whole.Size().Y
	return frame{p.DataCanvas(whole).Rectangle, x.span, y.span}
}

// key is an entry of a legend, whose sample is drawn around a point.
type key struct {
	name   string
	sample func(at vg.Point)
}

// legend takes lines of its own, and so never covers data.
func (s *sheet) legend(title string, keys []key) {
	if len(keys) == 0 {
		return
	}
	const sample, gap = 15, 10
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	names = wrapAll(names, s.width-2*margin-sample, 2)
	if title = wrap(title, small, s.width-2*margin, 2); title != "" {
		names, keys = slices.Insert(names, 0, title+":"), slices.Insert(keys, 0, key{})
	}
	x, row := margin, vg.Length(0)
	for i, name := range names {
		width, height := textWidth(name, small), textHeight(name, small)+2
		if x > margin && x+sample+width > s.width-margin {
			s.height += row
			x, row = margin, 0
		}
		row = max(row, height)
		y := -s.height - height/2
		if keys[i].sample != nil {
			keys[i].sample(pt(x+6, y))
			x += sample
		}
		s.write(name, pt(x, y), text.XLeft, ink)
		x += width + gap
	}
	s.height += row + 4
}

// heading takes lines of its own, if there is any text.
func (s *sheet) heading(title string) {
	if title == "" {
		return
	}
	title = wrap(title, small, s.width-2*margin, 2)
	s.write(title, pt(s.width/2, -s.height-textHeight(title, small)/2), text.XCenter, ink)
	s.height += textHeight(title, small) + 2
}

// colourBar takes lines of its own, like a legend.
func (s *sheet) colourBar(title string, r span, colours ramp) {
	const length, thickness = 192, 7
	left := (s.width - length) / 2
	s.heading(title)
	top := -s.height
	for level := range levels {
		// Each level runs to the end, so that no seams show.
		s.fill(box(left+vg.Length(level)*length/levels, top, left+length, top-thickness), colours.shade(level))
	}
	for _, t := range r.ticks(length, 0) {
		x := left + length*vg.Length(r.share(t.Value))
		s.stroke(line(pt(x, top-thickness), pt(x, top-thickness-2)), ink, 0.5)
		s.write(t.Label, pt(x, top-thickness-8), text.XCenter, ink)
	}
	s.height = -top + thickness + 19
}
