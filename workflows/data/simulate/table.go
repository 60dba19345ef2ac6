package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// table is a CSV file's cells, with the header as its first row.
type table [][]string

// numbered returns a table whose columns are id, prefix1, prefix2 and so on.
func numbered(prefix string, count int) table {
	header := []string{"id"}
	for j := range count {
		header = append(header, fmt.Sprint(prefix, j+1))
	}
	return table{header}
}

// add appends a row, asking cell for each column after the id.
func (t *table) add(id string, cell func(column int) string) {
	row := []string{id}
	for j := range len((*t)[0]) - 1 {
		row = append(row, cell(j))
	}
	*t = append(*t, row)
}

func (t table) transposed() table {
	turned := make(table, len(t[0]))
	for _, row := range t {
		for j, cell := range row {
			turned[j] = append(turned[j], cell)
		}
	}
	return turned
}

func (t table) String() string {
	var text strings.Builder
	for _, row := range t {
		text.WriteString(strings.Join(row, ",") + "\n")
	}
	return text.String()
}

func rounded(x float64, decimals int) string { return strconv.FormatFloat(x, 'f', decimals, 64) }

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func normals(rng *rand.Rand, count int) []float64 {
	values := make([]float64, count)
	for j := range values {
		values[j] = rng.NormFloat64()
	}
	return values
}

// planted gives the first width columns the first factor, the next width the second, and so on. The rest get 0.
func planted(column, width int, factors ...float64) float64 {
	if column >= width*len(factors) {
		return 0
	}
	return factors[column/width]
}
