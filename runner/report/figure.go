package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The size is about a phone's width, so that labels stay legible there.
const figureWidth, figureHeight, figureMargin vg.Length = 288, 216, 6

// figure says what to draw. Sections make figures, and [drawFigures] renders them.
type figure struct {
	// name need be neither safe nor unique.
	name           string
	xLabel, yLabel string
	marks          marks
	Caption        string
	// Source is the drawing as a data URL. As an image, it can neither run scripts nor load anything.
	Source template.URL
}

// drawFigures sets each figure's Source, and returns the figures as files.
func drawFigures(sections []section) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, s := range sections {
		for _, b := range s.Blocks {
			for _, f := range b.Figures {
				svg, err := f.svg()
				if err != nil {
					return nil, fmt.Errorf("figure %s: %w", f.name, err)
				}
				files[freeName(files, f.name)] = svg
				f.Source = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
			}
		}
	}
	return files, nil
}

func (f *figure) svg() ([]byte, error) {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = f.xLabel, f.yLabel
	sans := font.Font{Typeface: "Liberation", Variant: "Sans"}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = font.From(sans, 11), font.From(sans, 9)
		axis.Label.Padding = 4
	}
	p.Legend.TextStyle.Font = font.From(sans, 9)
	if err := f.marks(p); err != nil {
		return nil, err
	}
	canvas := vgsvg.New(figureWidth, figureHeight)
	p.Draw(draw.Crop(draw.New(canvas), figureMargin, -figureMargin, figureMargin, -figureMargin))
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	// The canvas names one font, and a reader without it would get a serif of other widths.
	return bytes.ReplaceAll(out.Bytes(), []byte(`style="font-family:Liberation Sans`), []byte(`style="font-family:Liberation Sans,Arial,sans-serif`)), err
}

// freeName gives a name that is safe and unique on any file system, even one that ignores case.
func freeName(files map[string][]byte, name string) string {
	const longest = 100
	stem := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	stem = "figures/" + stem[max(len(stem)-longest, 0):]
	free := stem + ".svg"
	for n := 2; files[free] != nil; n++ {
		free = fmt.Sprintf("%s_%d.svg", stem, n)
	}
	return free
}

// shortened fits users' text to an axis. The canvas escapes markup, but not
// the control characters that XML forbids.
func shortened(text string) string {
	const longest = 24
	runes := []rune(oneLine(text))
	if len(runes) > longest {
		runes = append(runes[:longest-1], '…')
	}
	return string(runes)
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\uFFFE' || r == '\uFFFF' {
			return ' '
		}
		return r
	}, text)
}
