package chart

import (
	"fmt"
	"image/color"
	"math"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Font sizes, and the distance between lines as a multiple of them.
const small, large, leading vg.Length = 8.5, 10, 1.15

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

func face(size vg.Length) font.Face { return font.DefaultCache.Lookup(sans, size) }

type glyph struct {
	ems     vg.Length
	missing bool
}

var glyphs sync.Map

// glyphOf makes a generous guess at the width of what the browser must supply.
func glyphOf(r rune) glyph {
	if known, ok := glyphs.Load(r); ok {
		return known.(glyph)
	}
	f := face(1)
	index, err := f.Face.GlyphIndex(nil, r)
	g := glyph{ems: 1, missing: err != nil || index == 0}
	switch {
	case !g.missing:
		g.ems = f.Width(string(r))
	case unicode.Is(unicode.So, r):
		g.ems = 1.25
	case r < 0x1100: // Arabic, Indic and Thai letters are narrower than East Asian ones.
		g.ems = 0.75
	}
	glyphs.Store(r, g)
	return g
}

// textWidth measures the widest line.
func textWidth(lines string, size vg.Length) (widest vg.Length) {
	var ems vg.Length
	for _, r := range lines {
		if r == '\n' {
			ems = 0
			continue
		}
		ems += glyphOf(r).ems
		widest = max(widest, ems*size)
	}
	return widest
}

func textHeight(lines string, size vg.Length) vg.Length {
	return vg.Length(strings.Count(lines, "\n")+1) * size * leading
}

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if glyphOf(r).missing {
			return '□'
		}
		return r
	}, s)
}

// oneLine removes what XML forbids, and joins accents to their letters.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(norm.NFC.String(strings.ToValidUTF8(s, "\uFFFD")), func(r rune) bool {
		return unicode.IsControl(r) || unicode.IsSpace(r) || r == '\uFFFE' || r == '\uFFFF'
	}), " ")
}

// fitting counts the runes that fit a width, from the start or from the end.
func fitting(runes []rune, ems vg.Length, fromEnd bool) int {
	for n, r := range runes {
		if fromEnd {
			r = runes[len(runes)-1-n]
		}
		if ems -= glyphOf(r).ems; ems < -1e-6 {
			return n
		}
	}
	return len(runes)
}

// wrap fits users' text to a width and a number of lines. If it must, it
// shortens the last line in its middle, as names often differ at their ends.
func wrap(s string, size, width vg.Length, lines int) string {
	ems := width / size
	rest := []rune(oneLine(s))
	var done string
	for ; lines > 1; lines-- {
		n := max(fitting(rest, ems, false), 1)
		if n >= len(rest) {
			break
		}
		// Break between words, unless that loses text.
		for i := n; i > n/2; i-- {
			if strings.ContainsRune(" _-./:,", rest[i-1]) {
				if fitting(rest[i:], ems*vg.Length(lines-1), false) == len(rest)-i {
					n = i
				}
				break
			}
		}
		done, rest = done+strings.TrimSpace(string(rest[:n]))+"\n", rest[n:]
	}
	if fitting(rest, ems, false) == len(rest) {
		return done + strings.TrimSpace(string(rest))
	}
	head := string(rest[:fitting(rest, (ems-1)/2, false)]) + "…"
	return done + head + string(rest[len(rest)-fitting(rest, ems-textWidth(head, 1), true):])
}

// wrapAll numbers the names that only their shortening made alike.
func wrapAll(names []string, width vg.Length, lines int) []string {
	wrapped := make([]string, len(names))
	first, alike := map[string]string{}, map[string]bool{}
	for i, name := range names {
		w := wrap(name, small, width, lines)
		if other, seen := first[w]; seen && other != name {
			alike[w] = true
		}
		wrapped[i], first[w] = w, name
	}
	for i, w := range wrapped {
		if alike[w] {
			wrapped[i] = wrap(fmt.Sprintf("%s (%d)", names[i], i+1), small, width, lines)
		}
	}
	return wrapped
}

func largest(names []string) (width, height vg.Length) {
	for _, name := range names {
		width, height = max(width, textWidth(name, small)), max(height, textHeight(name, small))
	}
	return width, height
}

// write centres lines of small text on a height.
func (s *sheet) write(lines string, at vg.Point, align text.XAlignment, c color.Color) {
	style := s.style(small)
	style.XAlign, style.YAlign, style.Color = align, text.YCenter, c
	s.typesetter(0, 0.2*small).Draw(s, lines, style, at)
}

func (s *sheet) style(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.From(sans, size), XAlign: text.XCenter, Handler: s.typesetter(0, 0)}
}

// typesetter has gonum measure any script, and keeps its text as a sheet's labels.
type typesetter struct {
	text.Handler
	sheet *sheet
	shift vg.Point
}

func (s *sheet) typesetter(right, up vg.Length) typesetter {
	return typesetter{plot.DefaultTextHandler, s, pt(right, up)}
}

func (t typesetter) Box(line string, f font.Font) (width, height, depth vg.Length) {
	return textWidth(line, f.Size), 0.91 * f.Size, 0.21 * f.Size
}

func (t typesetter) Draw(_ vg.Canvas, lines string, style text.Style, at vg.Point) {
	size := style.Font.Size
	sin, cos := math.Sincos(style.Rotation)
	up := textHeight(lines, size)*vg.Length(1+style.YAlign) + 0.05*size
	for line := range strings.SplitSeq(lines, "\n") {
		up -= size * leading
		if line != "" {
			start := at.Add(t.shift).Add(pt(vg.Length(-sin), vg.Length(cos)).Scale(up))
			t.sheet.labels = append(t.sheet.labels, label{line, start, size, vg.Length(-style.XAlign), style.Rotation, style.Color})
		}
	}
}
