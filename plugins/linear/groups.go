package linear

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
)

// noGroup marks a feature whose cell is missing.
const noGroup = -1

// grouping puts a view's features into groups. The zero value has none.
type grouping struct {
	// of has each feature's group, and sizes each group's number of features.
	of    []int
	sizes []float64
}

func (g grouping) count() int { return len(g.sizes) }

// groupingsOf reads each view's groups from the annotation that feature_groups names.
func groupingsOf(req sdk.PreparedRequest) ([]grouping, error) {
	groups := make([]grouping, len(req.Views))
	for i, annotations := range req.Annotations {
		name, named := req.Params.View(i)[featureGroups].(string)
		if !named {
			name = featureGroups
		}
		column, found := annotations.Column(name)
		switch {
		case found:
			groups[i] = newGrouping(column.Text)
		case named && len(annotations.Columns) == 0:
			return nil, fmt.Errorf("feature_groups names the column %q, but view %s has no annotations; add them to the data set, "+
				"or name only the views that have groups, as in feature_groups: {VIEW: %s}", name, req.Names[i], name)
		case named:
			var names []string
			for _, column := range annotations.Columns {
				names = append(names, column.Name)
			}
			return nil, fmt.Errorf("feature_groups names the column %q, but the annotations of view %s have only %s", name, req.Names[i], strings.Join(names, ", "))
		}
	}
	return groups, nil
}

func newGrouping(labels []string) grouping {
	g := grouping{of: make([]int, len(labels))}
	numbers := map[string]int{"": noGroup}
	for j, label := range labels {
		if _, known := numbers[label]; !known {
			numbers[label] = g.count()
			g.sizes = append(g.sizes, 0)
		}
		g.of[j] = numbers[label]
		if g.of[j] != noGroup {
			g.sizes[g.of[j]]++
		}
	}
	return g
}

// stretchRows multiplies x by I + factor H, in place: each entry gains that multiple of its group's mean in its row.
func (g grouping) stretchRows(x *mat.Dense, factor float64) {
	sums := make([]float64, g.count())
	for r := range x.RawMatrix().Rows {
		row := x.RawRowView(r)
		clear(sums)
		for j, group := range g.of {
			if group != noGroup {
				sums[group] += row[j]
			}
		}
		for group, size := range g.sizes {
			sums[group] *= factor / size
		}
		for j, group := range g.of {
			if group != noGroup {
				row[j] += sums[group]
			}
		}
	}
}
