package sdk

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

var errLinksShape = errors.New("must be a list of linked pairs of views, such as [[a, c], [b, c]], or a matrix with a row for each view")

// checkLinks checks what needs no knowledge of the views. It returns rows whose numbers are float64.
func checkLinks(value any) ([]any, error) {
	rows, _ := value.([]any)
	if len(rows) == 0 {
		return nil, errLinksShape
	}
	checked := make([]any, len(rows))
	for i, row := range rows {
		cells, _ := row.([]any)
		if len(cells) == 0 {
			return nil, errLinksShape
		}
		cells = slices.Clone(cells)
		checked[i] = cells
		names := 0
		if isPair(checked[0]) {
			names = 2
		}
		if names > 0 && (len(cells) < 2 || len(cells) > 3) {
			return nil, errors.New("must give each link as two views and perhaps a weight, as in [a, b] or [a, b, 0.5]")
		}
		for j, cell := range cells {
			if _, isName := cell.(string); isName != (j < names) {
				return nil, errLinksShape
			}
			if j < names {
				continue
			}
			if whole, ok := cell.(wire.WholeFloat); ok {
				cell = float64(whole)
			}
			weight, err := Param{Range: AtLeast(0).AtMost(1)}.checkFloat(cell)
			if err != nil {
				return nil, fmt.Errorf("has a weight that %w", err)
			}
			cells[j] = weight
		}
	}
	return checked, nil
}

func isPair(row any) bool {
	_, named := row.([]any)[0].(string)
	return named
}

// LinkMatrix turns a checked value of type [Links] into a symmetric matrix with a zero diagonal. Nil links all pairs.
// Its errors read on from the parameter's name.
func LinkMatrix(value any, views []string) (*mat.Dense, error) {
	links := mat.NewDense(len(views), len(views), nil)
	rows, _ := value.([]any)
	var err error
	switch {
	case len(rows) == 0:
		for i := range views {
			links.SetRow(i, slices.Repeat([]float64{1}, len(views)))
			links.Set(i, i, 0)
		}
	case isPair(rows[0]):
		err = fillFromPairs(links, rows, views)
	default:
		err = fillFromRows(links, rows, views)
	}
	if err != nil {
		return nil, err
	}
	return links, checkConnected(links, views)
}

func fillFromPairs(links *mat.Dense, pairs []any, views []string) error {
	for _, pair := range pairs {
		cells := pair.([]any)
		var ends [2]int
		for end := range ends {
			ends[end] = slices.Index(views, cells[end].(string))
			if ends[end] < 0 {
				return fmt.Errorf("names the unknown view %q; the views are %s", cells[end], strings.Join(views, ", "))
			}
		}
		i, l, weight := ends[0], ends[1], 1.0
		if len(cells) > 2 {
			weight = cells[2].(float64)
		}
		if i == l {
			return fmt.Errorf("links view %s to itself; remove that pair", views[i])
		}
		if known := links.At(i, l); known != 0 && known != weight {
			return fmt.Errorf("gives the link of %s and %s two weights, %g and %g; keep one", views[i], views[l], known, weight)
		}
		links.Set(i, l, weight)
		links.Set(l, i, weight)
	}
	return nil
}

func fillFromRows(links *mat.Dense, rows []any, views []string) error {
	wrongSize := func(row any) bool { return len(row.([]any)) != len(views) }
	if len(rows) != len(views) || slices.ContainsFunc(rows, wrongSize) {
		return fmt.Errorf("must have %d rows of %d numbers, for %s in that order; or list the linked pairs by name",
			len(views), len(views), strings.Join(views, ", "))
	}
	for i, row := range rows {
		for l, cell := range row.([]any) {
			links.Set(i, l, cell.(float64))
		}
		if links.At(i, i) != 0 {
			return fmt.Errorf("links view %s to itself; put 0 on the diagonal", views[i])
		}
		for l := range i {
			if links.At(i, l) != links.At(l, i) {
				return fmt.Errorf("must be symmetric, but has %g from %s to %s and %g back", links.At(l, i), views[l], views[i], links.At(i, l))
			}
		}
	}
	return nil
}

// checkConnected refuses separate sets of views, whose dimensions would have nothing to do with one another.
func checkConnected(links *mat.Dense, views []string) error {
	reached := []int{0}
	for at := 0; at < len(reached); at++ {
		for l, weight := range links.RawRowView(reached[at]) {
			if weight > 0 && !slices.Contains(reached, l) {
				reached = append(reached, l)
			}
		}
	}
	for l, view := range views {
		if !slices.Contains(reached, l) {
			return fmt.Errorf("must connect all views, but no chain of links leads from %s to %s; add a link, or leave a view out of the data set", views[0], view)
		}
	}
	return nil
}
