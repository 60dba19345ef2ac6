package results

import (
	"io"
	"maps"
	"slices"
	"strings"
)

// TableInfo tells a program how to read a CSV file, in which a label such as 007 looks like a number.
type TableInfo struct {
	File string `json:"file"`
	// TextColumns count from 0. All others hold numbers.
	TextColumns []int `json:"text_columns"`
}

// Tables describes the CSV files, by their names without the extension.
func Tables(files []File) (map[string]TableInfo, error) {
	tables := map[string]TableInfo{}
	for _, file := range files {
		name, isTable := strings.CutSuffix(file.Name, ".csv")
		if !isTable {
			continue
		}
		probe := &typeProbe{Writer: io.Discard, text: map[int]bool{}}
		if err := file.Write(probe); err != nil {
			return nil, err
		}
		tables[name] = TableInfo{file.Name, append([]int{}, slices.Sorted(maps.Keys(probe.text))...)}
	}
	return tables, nil
}

// typeProbe takes a table's cells in place of its bytes, and notes the columns that have text below the header.
type typeProbe struct {
	io.Writer
	row, column int
	text        map[int]bool
}

func (p *typeProbe) noteText(cells []string) {
	for _, cell := range cells {
		if p.row > 0 && cell != "" {
			p.text[p.column] = true
		}
		p.column++
	}
}
