package report

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/report/chart"
)

// figure says what to draw. Sections make figures, and [drawFigures] renders them.
type figure struct {
	// name need be neither safe nor unique.
	name    string
	chart   chart.Chart
	Caption string
	// Wide figures take a row of their own.
	Wide bool
	// Source is the drawing as a data URL. As an image, it can neither run scripts nor load anything.
	Source template.URL
}

// drawFigures sets each figure's Source, and returns the figures as files.
func drawFigures(blocks []block, formats []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	formats = slices.Compact(slices.Sorted(slices.Values(append([]string{"svg"}, formats...))))
	for _, b := range blocks {
		for _, f := range b.Figures {
			stem := freeStem(files, f.name)
			for _, format := range formats {
				var err error
				if files[stem+"."+format], err = chart.Render(f.chart, format); err != nil {
					return nil, fmt.Errorf("figure %s: %w", f.name, err)
				}
			}
			f.Source = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(files[stem+".svg"]))
		}
	}
	return files, nil
}

// FileNames covers all that [Build] may return for these steps. It has patterns, since the results decide what is drawn.
func FileNames(steps, formats []string) []string {
	names := []string{"report.html", "summary.md"}
	for _, format := range append([]string{"svg"}, formats...) {
		names = append(names, "figures/workflow."+format, "figures/comparison."+format)
		for _, step := range steps {
			names = append(names, "figures/"+safeName(step)+"_*."+format)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
}

// freeStem gives a name that is safe and unique on any file system, even one that ignores case.
func freeStem(files map[string][]byte, name string) string {
	const longest = 100
	stem := safeName(name)
	stem = "figures/" + stem[max(len(stem)-longest, 0):]
	free := stem
	for n := 2; files[free+".svg"] != nil; n++ {
		free = fmt.Sprintf("%s_%d", stem, n)
	}
	return free
}
