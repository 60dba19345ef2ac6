package compare

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
)

func (p *pair) table() error {
	both, err := readBoth(p, func(content []byte) ([][]string, error) {
		rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
		if err == nil && len(rows) == 0 {
			err = errors.New("it is empty")
		}
		return rows, err
	})
	if err != nil {
		return err
	}
	var headers, labels [2][]string
	for side, rows := range both {
		headers[side] = rows[0][1:]
		for _, row := range rows[1:] {
			labels[side] = append(labels[side], row[0])
		}
	}
	columns := p.match("column", headers)
	for _, row := range p.match("row", labels) {
		for _, column := range columns {
			p.cell(both[0][row.at[0]+1][column.at[0]+1], both[1][row.at[1]+1][column.at[1]+1], func() string {
				return fmt.Sprintf("row %s, column %s", row.label, column.label)
			})
		}
	}
	return nil
}

// label tells apart the rows of one name, such as the points of a feature's curve.
type label struct {
	name    string
	earlier int
}

func (l label) String() string {
	if l.earlier == 0 {
		return l.name
	}
	return fmt.Sprintf("%s (#%d)", l.name, l.earlier+1)
}

// shared is a row or column with its index in each table.
type shared struct {
	label label
	at    [2]int
}

// match pairs rows or columns by name, and reports those that one table lacks.
func (p *pair) match(kind string, names [2][]string) (matched []shared) {
	var places [2]map[string][]int
	for side := range names {
		places[side] = map[string][]int{}
		for i, name := range names[side] {
			places[side][name] = append(places[side][name], i)
		}
	}
	for side := range names {
		seen := map[string]int{}
		for i, name := range names[side] {
			l, others := label{name, seen[name]}, places[1-side][name]
			seen[name]++
			if l.earlier >= len(others) {
				p.onlyIn(side, kind+" "+l.String())
			} else if side == 0 {
				matched = append(matched, shared{l, [2]int{i, others[l.earlier]}})
			}
		}
	}
	return matched
}

func (p *pair) cell(a, b string, place func() string) {
	first, firstErr := strconv.ParseFloat(a, 64)
	second, secondErr := strconv.ParseFloat(b, 64)
	if firstErr == nil && secondErr == nil {
		p.number(first, second, 1, place)
	} else if a != b {
		p.changed(func() string { return fmt.Sprintf("%s: %q -> %q", place(), a, b) })
	}
}
