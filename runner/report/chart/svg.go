package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// svg writes whole tenths of a point, and a path per colour: vgsvg spends
// several times the bytes, and cannot anchor text that the browser measures.
func (s *sheet) svg() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0fpt" height="%.0fpt" viewBox="0 0 %d %d" font-family="Liberation Sans,Arial,Helvetica,sans-serif" text-rendering="geometricPrecision" font-size="%d"><rect width="100%%" height="100%%" fill="#fff"/><g fill="none">`,
		s.width, s.height, tenths(s.width), tenths(s.height), tenths(small))
	for _, h := range s.shapes() {
		centres, radius := h.circles()
		switch {
		case centres == nil && h.width == 0:
			fmt.Fprintf(&b, `<path %s d="%s"/>`, paint("fill", h.colour), pathData(h.path))
		case centres == nil:
			fmt.Fprintf(&b, `<path %s stroke-width="%d" stroke-linejoin="round" d="%s"/>`, paint("stroke", h.colour), tenths(h.width), pathData(h.path))
		case h.width == 0:
			// The shortest way to write a disc is as a stub of line with round ends.
			fmt.Fprintf(&b, `<path %s stroke-width="%d" stroke-linecap="round" d="`, paint("stroke", h.colour), tenths(2*radius))
			for _, at := range centres {
				fmt.Fprintf(&b, "M%d %dh1", tenths(at.X), tenths(-at.Y))
			}
			b.WriteString(`"/>`)
		default:
			for _, at := range centres {
				fmt.Fprintf(&b, `<circle %s stroke-width="%d" cx="%d" cy="%d" r="%d"/>`, paint("stroke", h.colour), tenths(h.width), tenths(at.X), tenths(-at.Y), tenths(radius))
			}
		}
	}
	fmt.Fprintf(&b, "</g><g %s>", paint("fill", ink))
	for _, l := range s.labels {
		l.svg(&b)
	}
	b.WriteString("</g></svg>\n")
	return b.Bytes()
}

func (l label) svg(b *bytes.Buffer) {
	x, y := tenths(l.at.X), tenths(-l.at.Y)
	fmt.Fprintf(b, `<text x="%d" y="%d"`, x, y)
	if l.anchor == 1 {
		b.WriteString(` text-anchor="end"`)
	} else if l.anchor > 0 {
		b.WriteString(` text-anchor="middle"`)
	}
	if l.size != small {
		fmt.Fprintf(b, ` font-size="%d"`, tenths(l.size))
	}
	if c := nrgba(l.colour); c != ink {
		b.WriteString(" " + paint("fill", c))
	}
	// Where a reader's font is wider than ours, long text must still keep to its room.
	if len(l.text) > 8 {
		fmt.Fprintf(b, ` textLength="%d" lengthAdjust="spacingAndGlyphs"`, tenths(textWidth(l.text, l.size)))
	}
	if l.angle != 0 {
		fmt.Fprintf(b, ` transform="rotate(%.0f %d %d)"`, -l.angle*180/math.Pi, x, y)
	}
	b.WriteByte('>')
	_ = xml.EscapeText(b, []byte(l.text)) // A buffer does not fail.
	b.WriteString("</text>")
}

func tenths(v vg.Length) int { return int(math.Round(float64(10 * v))) }

func paint(part string, c color.NRGBA) string {
	attributes := fmt.Sprintf(`%s="#%02x%02x%02x"`, part, c.R, c.G, c.B)
	if c.A < 255 {
		attributes += fmt.Sprintf(` %s-opacity="%.2g"`, part, float64(c.A)/255)
	}
	return attributes
}

func pathData(p vg.Path) (d []byte) {
	var lastX, lastY int
	for _, part := range p {
		x, y := tenths(part.Pos.X), tenths(-part.Pos.Y)
		switch {
		case part.Type == vg.MoveComp:
			d = fmt.Appendf(d, "M%d %d", x, y)
		case part.Type == vg.CloseComp:
			d = append(d, 'z')
		case part.Type == vg.CurveComp:
			a, b := part.Control[0], part.Control[1]
			d = fmt.Appendf(d, "C%d %d %d %d %d %d", tenths(a.X), tenths(-a.Y), tenths(b.X), tenths(-b.Y), x, y)
		case y == lastY:
			d = fmt.Appendf(d, "h%d", x-lastX)
		case x == lastX:
			d = fmt.Appendf(d, "v%d", y-lastY)
		default:
			d = fmt.Appendf(d, "l%d %d", x-lastX, y-lastY)
		}
		lastX, lastY = x, y
	}
	return d
}
