package chart

import (
	"bytes"
	"image/color"
	"math"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/vg"
)

// pdf calls the library beneath vgpdf, which itself embeds only Windows-1252
// letters and stamps the time.
func (s *sheet) pdf() ([]byte, error) {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: s.width.Points(), Ht: s.height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	// Subsetting writes to the font's bytes.
	doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF))
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	use := func(c color.NRGBA) {
		r, g, b := int(c.R), int(c.G), int(c.B)
		doc.SetFillColor(r, g, b)
		doc.SetDrawColor(r, g, b)
		doc.SetTextColor(r, g, b)
		doc.SetAlpha(float64(c.A)/255, "Normal")
	}
	for _, h := range s.shapes() {
		use(h.colour)
		h.pdf(doc)
	}
	for _, l := range s.labels {
		use(nrgba(l.colour))
		doc.SetFont("LiberationSans", "", l.size.Points())
		text := printable(l.text)
		x, y := onPage(l.at)
		doc.TransformBegin()
		doc.TransformRotate(l.angle*180/math.Pi, x, y)
		doc.Text(x-float64(l.anchor*textWidth(text, l.size)), y, text)
		doc.TransformEnd()
	}
	var out bytes.Buffer
	err := doc.Output(&out)
	return out.Bytes(), err
}

func (h shape) pdf(doc *fpdf.Fpdf) {
	style := "F"
	if h.width > 0 {
		style = "D"
		doc.SetLineWidth(h.width.Points())
	}
	if centres, radius := h.circles(); centres != nil {
		for _, at := range centres {
			x, y := onPage(at)
			doc.Circle(x, y, radius.Points(), style)
		}
		return
	}
	for _, part := range h.path {
		x, y := onPage(part.Pos)
		switch part.Type {
		case vg.MoveComp:
			doc.MoveTo(x, y)
		case vg.LineComp:
			doc.LineTo(x, y)
		case vg.CurveComp:
			ax, ay := onPage(part.Control[0])
			bx, by := onPage(part.Control[1])
			doc.CurveBezierCubicTo(ax, ay, bx, by, x, y)
		case vg.CloseComp:
			doc.ClosePath()
		}
	}
	doc.DrawPath(style)
}

func onPage(at vg.Point) (x, y float64) { return at.X.Points(), -at.Y.Points() }
