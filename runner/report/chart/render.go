package chart

import (
	"bytes"
	"fmt"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// Chart is any of this package's figures.
type Chart interface{ draw(*sheet) }

// Drawing is a chart that has been laid out. The same chart gives the same bytes.
type Drawing struct{ sheet *sheet }

// Draw lays a chart out.
func Draw(c Chart) Drawing {
	s := &sheet{width: figureWidth, height: margin}
	c.draw(s)
	s.height = vg.Length(math.Ceil(float64(s.height + margin)))
	return Drawing{s}
}

// SVG has any script that the reader's fonts have.
func (d Drawing) SVG() []byte { return d.sheet.svg() }

// Render gives "svg", "pdf" or "png". The last two have Latin, Greek and Cyrillic
// letters, and show a box for any that the font lacks.
func (d Drawing) Render(format string) ([]byte, error) {
	switch format {
	case "svg":
		return d.SVG(), nil
	case "pdf":
		return d.sheet.pdf()
	case "png":
		return d.sheet.png()
	}
	return nil, fmt.Errorf("unknown figure format %q: use svg, pdf or png", format)
}

// Spots are no part of any file.
func (d Drawing) Spots() []Spot { return d.sheet.spots }

// Aspect is the height over the width.
func (d Drawing) Aspect() float64 { return float64(d.sheet.height / d.sheet.width) }

// ViewBox is that of the SVG.
func (d Drawing) ViewBox() string {
	return fmt.Sprintf("0 0 %d %d", tenths(d.sheet.width), tenths(d.sheet.height))
}

func (s *sheet) png() ([]byte, error) {
	// Journals ask for 300 dots per inch. Only a huge graph gets fewer.
	const mostPixels = 16e6
	dpi := min(300, 72*math.Sqrt(mostPixels/float64(s.width*s.height)))
	c := vgimg.NewWith(vgimg.UseWH(s.width, s.height), vgimg.UseDPI(max(int(dpi), 1)))
	c.Translate(vg.Point{Y: s.height})
	if err := s.ReplayOn(c); err != nil {
		return nil, err
	}
	for _, l := range s.labels {
		c.Push()
		c.SetColor(l.colour)
		c.Translate(l.at)
		c.Rotate(l.angle)
		text := printable(l.text)
		c.FillString(face(l.size), vg.Point{X: -l.anchor * textWidth(text, l.size)}, text)
		c.Pop()
	}
	var out bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: c}.WriteTo(&out)
	return out.Bytes(), err
}
