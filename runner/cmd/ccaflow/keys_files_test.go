package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npz"
	"github.com/xuri/excelize/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const studyRows = 60

// writeStudyFile writes one of the files that the changes name. Those that start with new- hold further samples.
func (p project) writeStudyFile(study, name string) {
	kind, isNew := strings.CutPrefix(strings.TrimSuffix(name, ".csv"), "new-")
	id := "s"
	if isNew {
		id = "n"
	}
	factors, random := numeric.NewRand(0, study+id, 0), numeric.NewRand(0, study+name, 0)
	feature, width := "a", 6
	switch kind {
	case "b", "other-b", "noise", "more-counts":
		feature = "b"
	case "square":
		feature, width = "s", studyRows
	}
	rows := [][]string{{"id"}}
	for j := range width {
		rows[0] = append(rows[0], fmt.Sprint(feature, j))
	}
	for i := range studyRows {
		row, factor := []string{fmt.Sprint(id, i)}, factors.NormFloat64()
		for j := range width {
			value := random.NormFloat64()
			if kind != "noise" {
				value += factor
			}
			cell := fmt.Sprintf("%.4f", value)
			switch {
			case strings.HasSuffix(kind, "counts") && j == 0 && i%4 != 0, kind == "constant" && j == 0:
				cell = "0"
			case strings.HasSuffix(kind, "counts"):
				cell = fmt.Sprint(math.Ceil(5 * math.Exp(value/2)))
			case kind == "outlier" && i == 1:
				cell = "1000"
			case kind == "gaps" && j == 0 && i%4 == 0:
				cell = "NA"
			case kind == "thousands":
				cell = fmt.Sprintf("%d,%03d", 1+int(math.Abs(value+5)), random.IntN(1000))
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	switch kind {
	case "design", "other-design":
		rows = [][]string{{"id", "family", "pair", "site", "batch", "age", "dose", "grade", "few", "died"}}
		for i := range studyRows {
			row := fmt.Sprintf("%s%d %sf%d %sq%d p%d p%d %d %d %d %v %d", id, i, id, i/4, id, i/2, i/20, i%3, 20+random.IntN(40), i/2%3, i/5%3, i%6 == 0, i/3%2)
			rows = append(rows, strings.Fields(row))
		}
	case "shuffles", "other-shuffles":
		rows = make([][]string, studyRows)
		for range 20 {
			for i, to := range random.Perm(studyRows) {
				rows[i] = append(rows[i], fmt.Sprint(to+1))
			}
		}
	case "groups", "other-groups":
		rows = [][]string{{"feature", "feature_groups"}}
		for j := range width {
			rows = append(rows, []string{fmt.Sprint("a", j), "a"})
		}
		rows[1+strings.Count(kind, "other")][1] = "b"
	case "bare":
		rows = rows[1:]
	case "capitals":
		rows[1][0] = "S0"
	case "stacked":
		rows = slices.Insert(rows, 1, lists.Map(rows[0], func(name string) string { return "about " + name }))
	case "accents":
		rows[0][1] = "caf\xe9"
	case "aliases":
		rows[0][width] = "alias"
		for i, row := range rows[1:] {
			row[width] = fmt.Sprint(id, (i+1)%studyRows)
		}
	case "visits":
		for i, row := range rows[1:] {
			row[0] += "_x"
			rows = append(rows, append([]string{fmt.Sprint(id, (i+1)%studyRows, "_y")}, row[1:]...))
		}
	case "long":
		wide := rows
		rows = [][]string{{"id", "assay", "alias", "first", "second"}}
		for _, row := range wide[1:] {
			for j := 1; j < width; j++ {
				rows = append(rows, []string{row[0], fmt.Sprint("a", j), fmt.Sprint("c", j), row[j], row[j+1]})
			}
		}
	case "each-*":
		for _, row := range rows[1:] {
			p.writeRows(study+"each-"+row[0]+".csv", [][]string{{row[1], row[2], row[3]}, {row[2], row[4], row[5]}, {row[3], row[5], row[6]}})
		}
		return
	case "ids.txt", "other-ids.txt":
		rows = lists.Map(lists.Range(studyRows), func(i int) []string { return []string{fmt.Sprint(id, (i+len(kind))%studyRows)} })
	case "names.txt", "other-names.txt":
		rows = lists.Map(lists.Range(width), func(j int) []string { return []string{fmt.Sprint(kind[:1], j)} })
	case "arrays.npz":
		arrays, err := npz.Create(p.path(study + name))
		p.check(err)
		for _, variable := range []string{"first.npy", "second.npy"} {
			values := lists.Map(lists.Range(studyRows*width), func(int) float64 { return random.NormFloat64() })
			p.check(arrays.Write(variable, mat.NewDense(studyRows, width, values)))
		}
		p.check(arrays.Close())
		return
	case "book.xlsx":
		p.writeTwoSheets(study+name, rows)
		return
	}
	p.writeRows(study+name, rows)
}

// writeTwoSheets writes a workbook whose second sheet lacks the last column.
func (p project) writeTwoSheets(name string, rows [][]string) {
	book := excelize.NewFile()
	for dropped, sheet := range []string{"Sheet1", "Sheet2"} {
		_, err := book.NewSheet(sheet)
		p.check(err)
		for i, row := range rows {
			cells := row[:len(row)-dropped]
			p.check(book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &cells))
		}
	}
	p.check(book.SaveAs(p.path(name)))
	p.check(book.Close())
}
