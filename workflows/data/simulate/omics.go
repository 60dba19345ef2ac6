package main

import "fmt"

// omics is 120 tumours of three subtypes, which differ in two factors. Some lack a view.
func omics() map[string]table {
	rng := seeded(1)
	subtypes := []string{"A", "B", "C"}
	centres := [][2]float64{{1.2, 0}, {-0.6, 0.8}, {-0.6, -0.8}}
	rna := numbered("gene", 150)
	methylation := numbered("cpg", 60)
	protein := numbered("protein", 30)
	design := table{{"id", "subtype"}}
	for i := range 120 {
		id := fmt.Sprintf("t%03d", i+1)
		class := rng.IntN(len(subtypes))
		first := centres[class][0] + 0.5*rng.NormFloat64()
		second := centres[class][1] + 0.5*rng.NormFloat64()
		measure := func(column int) float64 { return planted(column, 5, first, second) + rng.NormFloat64() }
		design = append(design, []string{id, subtypes[class]})
		rna.add(id, func(j int) string { return rounded(8+measure(j), 2) })
		if rng.Float64() > 0.15 {
			methylation.add(id, func(j int) string { return rounded(-measure(j), 2) })
		}
		if rng.Float64() > 0.3 {
			protein.add(id, func(j int) string {
				if rng.Float64() < 0.03 {
					return "NA"
				}
				return rounded(20+measure(j), 2)
			})
		}
	}
	rna[0][0] = "gene"
	return map[string]table{
		"omics/rna.csv":         rna.transposed(),
		"omics/methylation.csv": methylation,
		"omics/protein.csv":     protein,
		"omics/design.csv":      design,
	}
}
