package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

const outlierRow = 4321

// writePlantedStudy has one factor in the first 20 of 60 genes, each weaker than the last, and one outlier.
// The sample "stray" lacks a view.
func writePlantedStudy(p project, samples int, report string) {
	rng := rand.New(rand.NewPCG(1, 2))
	tables := map[string][][]string{"genes": {{"id"}}, "lipids": {{"id"}}, "design": {{"id", "dose", "age", "noise"}}}
	for row := range samples {
		id, factor := fmt.Sprintf("patient%04d", row+1), rng.NormFloat64()
		tables["design"] = append(tables["design"], []string{id, []string{"150", "1500", "50"}[row%3], fmt.Sprint(50 + 9*factor + 5*rng.NormFloat64()), fmt.Sprint(rng.Float64())})
		if row+1 == outlierRow {
			factor = 25
		}
		for view, features := range []int{60, 5} {
			name := []string{"genes", "lipids"}[view]
			cells := []string{id}
			for j := range features {
				cells = append(cells, fmt.Sprintf("%.3f", factor*max(0, 1-float64(j)/20)+rng.NormFloat64()))
				if row == 0 {
					tables[name][0] = append(tables[name][0], fmt.Sprint(name[:1], j+1))
				}
			}
			tables[name] = append(tables[name], cells)
		}
	}
	tables["lipids"] = append(tables["lipids"], []string{"patient-stray", "1", "2", "3", "4", "5"})
	for name, rows := range tables {
		p.writeRows(name+".csv", rows)
	}
	p.write("planted.yaml", `version: 1
data:
  study: {views: {genes: genes.csv, lipids: lipids.csv}, samples: design.csv, join: inner}
steps:
  clean: {type: preprocess, ops: [standardize]}
  model: {type: fit, input: clean, estimator: SpanCCA, params: {span: {genes: 15, lipids: 5}}}
  checked: {type: fit, input: clean, estimator: SpanCCA, params: {span: {genes: 15, lipids: 5}}, cv: 5}
  summary: {type: report, input: model, `+report+`}`)
}

// records reads a CSV file, and names each cell by its column.
func (p project) records(name string) (records []map[string]string) {
	p.Helper()
	rows, err := csv.NewReader(strings.NewReader(p.read(name))).ReadAll()
	p.check(err)
	for _, row := range rows[1:] {
		record := map[string]string{}
		for j, header := range rows[0] {
			record[header] = row[j]
		}
		records = append(records, record)
	}
	return records
}

func (p project) numbersIn(name, column string) (values []float64) {
	p.Helper()
	for _, record := range p.records(name) {
		value, err := strconv.ParseFloat(record[column], 64)
		p.check(err)
		values = append(values, value)
	}
	return values
}

// These permutations stay inside families, so they can give no evidence about a trait of whole families.
func TestReportAssociatesByTheUsersOwnPermutations(t *testing.T) {
	t.Parallel()
	const families, size, permutations = 20, 4, 39
	p := newProject(t)
	random := rand.New(rand.NewPCG(1, 2))
	a, b, design := "id,x\n", "id,y\n", "id,shared,own,partial\n"
	var table [][]string
	for family := range families {
		shared := random.NormFloat64()
		orders := lists.Map(lists.Range(permutations), func(int) []int { return random.Perm(size) })
		for member := range size {
			own, id := random.NormFloat64(), fmt.Sprint("s", family, "-", member)
			a += fmt.Sprintf("%s,%g\n", id, shared+own+random.NormFloat64()/4)
			b += fmt.Sprintf("%s,%g\n", id, shared+own+random.NormFloat64()/4)
			design += fmt.Sprintf("%s,%g,%g,%s\n", id, shared, own, []string{"", "1", "2", "2"}[member])
			table = append(table, lists.Map(orders, func(order []int) string { return strconv.Itoa(family*size + order[member]) }))
		}
	}
	p.write("a.csv", a)
	p.write("b.csv", b)
	p.write("design.csv", design)
	p.writeRows("orders.csv", table)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}, samples: design.csv}}
steps:
  model: {type: fit, estimator: CCA}
  test: {type: permtest, input: model, permutations: orders.csv}
  summary: {type: report, associate: [shared, own, partial]}`)
	p.run("out")
	found := lists.Map(p.records("out/summary/associations.csv"), func(row map[string]string) string { return row["exchange"] + " " + row["p_value"] })
	assert.Greater(t, p.number(strings.TrimPrefix(found[0], "table ")), 0.05)
	assert.Equal(t, []string{"table 0.025", "table "}, found[1:])
	assert.Contains(t, p.read("out/summary/report.html"), "The given permutations cannot test partial")
}

func TestReportRelatesTestScoresToColumnsAndNamesNoSample(t *testing.T) {
	p := newProject(t)
	writePlantedStudy(p, 600, "associate: [age, dose, noise]")
	p.ccaflow("run", "planted.yaml", "--out", "out", "--cache", "cache")

	// The report has cross-validated the model in the same folds as the other step does.
	mean := make([]float64, 600)
	for _, view := range []string{"genes", "lipids"} {
		scores := p.numbersIn("out/checked/cv_scores_"+view+".csv", "dim1")
		deviation := stat.StdDev(scores, nil)
		for i, score := range scores {
			mean[i] += score / deviation
		}
	}
	assert.InDelta(t, stat.Correlation(mean, p.numbersIn("design.csv", "age"), nil), p.numbersIn("out/summary/associations.csv", "effect_size")[0], 1e-9)
	assert.Regexp(t, `It follows age \(r = 0.8\d+, adjusted p = 0.0015\)\.`, p.read("out/summary/summary.md"))

	features := p.records("out/summary/features_model_genes.csv")
	weights := p.records("out/model/weights_genes.csv")
	require.Len(t, features, 60)
	twelfth, _ := strconv.Atoi(features[11]["feature"][1:])
	assert.Equal(t, weights[twelfth-1]["dim1"], features[11]["weight_dim1"])
	assert.Equal(t, "1 0", features[14]["selected_dim1"]+" "+features[15]["selected_dim1"])
	assert.Len(t, p.records("out/summary/links_model.csv"), 15*5)

	page := p.read("out/summary/report.html")
	assert.Contains(t, page, "dropped 1")
	assert.Contains(t, page, "The number of features kept was 15 for genes and 5 for lipids")
	assert.Contains(t, page, "max_iter: 500")
	figures, _ := filepath.Glob(p.path("out/summary/figures/*"))
	require.NotEmpty(t, figures)
	for _, figure := range figures {
		page += p.read("out/summary/figures/" + filepath.Base(figure))
	}
	assert.NotContains(t, page+p.read("out/summary/summary.md"), "patient")

	p.ccaflow("run", "planted.yaml", "--out", "out", "--cache", "cache", "--set", "steps.summary.label_by=id")
	assert.Contains(t, p.read("out/summary/report.html"), "<title>patient0007</title>")
}
