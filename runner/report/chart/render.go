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

// Render draws a chart as "svg", "pdf" or "png". The same chart gives the same bytes.
// PDF and PNG have Latin, Greek and Cyrillic letters, and show a box for any that the font lacks.
func Render(c Chart, format string) ([]byte, error) {
	s := drawn(c)
	switch format {
	case "svg":
		return s.svg(), nil
	case "pdf":
		return s.pdf()
	case "png":
		return s.png()
	}
	return nil, fmt.Errorf("unknown figure format %q: use svg, pdf or png", format)
}

func drawn(c Chart) *sheet {
	s := &sheet{width: figureWidth, height: margin}
	c.draw(s)
	s.height = vg.Length(math.Ceil(float64(s.height + margin)))
	return s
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
