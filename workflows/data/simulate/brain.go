package main

import (
	"fmt"
	"strconv"
)

// brain is 150 families of one to three siblings, seen at four sites. Age and site act on
// both views, siblings resemble each other in both, and one factor links the two.
func brain() map[string]table {
	const regions, tests, sites = 15, 8, 4
	rng := seeded(2)
	left := numbered("left", regions)
	right := numbered("right", regions)
	behaviour := numbered("test", tests)
	design := table{{"id", "family", "site", "age", "sex", "education"}}
	siteEffects := make([][]float64, sites)
	for site := range siteEffects {
		siteEffects[site] = normals(rng, 2*regions+tests)
	}
	for family := range 150 {
		site := rng.IntN(sites)
		inherited := normals(rng, 2*regions+tests)
		for range 1 + rng.IntN(3) {
			id := fmt.Sprintf("p%03d", len(design))
			age := 20 + 50*rng.Float64()
			factor := rng.NormFloat64()
			nuisance := func(j int) float64 {
				return 0.6*siteEffects[site][j] - 0.04*(age-45) + 0.7*inherited[j] + 0.7*rng.NormFloat64()
			}
			thickness := func(j int) string { return rounded(2.5+0.12*(planted(j%regions, 3, 0.5*factor)+nuisance(j)), 3) }
			left.add(id, thickness)
			right.add(id, func(j int) string { return thickness(regions + j) })
			behaviour.add(id, func(j int) string {
				if rng.Float64() < 0.02 {
					return "-999"
				}
				return rounded(100+10*(planted(j, 3, 0.7*factor)+nuisance(2*regions+j)), 0)
			})
			sex := []string{"female", "male"}[rng.IntN(2)]
			education := 13 + factor + 2*rng.NormFloat64()
			design = append(design, []string{id, fmt.Sprintf("f%03d", family+1), strconv.Itoa(site + 1), rounded(age, 1), sex, rounded(education, 0)})
		}
	}
	return map[string]table{
		"brain/left.csv":      left,
		"brain/right.csv":     right,
		"brain/behaviour.csv": behaviour,
		"brain/design.csv":    design,
	}
}
