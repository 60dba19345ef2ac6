package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// visits is 30 infants with three to six stool samples each. Every infant has its own level of
// each feature, age acts on both views, and a factor that changes between visits links them.
func visits() map[string]table {
	const taxa, compounds, detectionLimit = 50, 30, 1000
	rng := seeded(3)
	genera := numbered("genus", taxa)
	metabolites := numbered("metabolite", compounds)
	design := table{{"id", "infant", "months"}}
	ageing := normals(rng, taxa+compounds)
	for infant := range 30 {
		own := normals(rng, taxa+compounds)
		for visit := range 3 + rng.IntN(4) {
			id := fmt.Sprintf("s%03d", len(design))
			months := 3*float64(visit+1) + rng.Float64()
			factor := rng.NormFloat64()
			level := func(j int) float64 { return 0.08*ageing[j]*(months-9) + 0.7*own[j] + 0.7*rng.NormFloat64() }
			depth := 0.6 * rng.NormFloat64()
			design = append(design, []string{id, fmt.Sprintf("i%02d", infant+1), rounded(months, 1)})
			genera.add(id, func(j int) string {
				// The genera range from common to seldom seen, and the planted ones lie between.
				rank := float64((j + 10) % taxa)
				return count(rng, math.Exp(7-0.22*rank+depth+planted(j, 5, 0.6*factor)+level(j)))
			})
			metabolites.add(id, func(j int) string {
				amount := math.Exp(11 - 0.1*float64(j) + planted(j, 5, 0.6*factor) + level(taxa+j))
				if amount < detectionLimit {
					return "<LOD"
				}
				return rounded(amount, 0)
			})
		}
	}
	return map[string]table{
		"visits/genera.csv":      genera,
		"visits/metabolites.csv": metabolites,
		"visits/design.csv":      design,
	}
}

// count draws from the Poisson distribution, as the number of arrivals within the mean.
func count(rng *rand.Rand, mean float64) string {
	arrivals := 0.0
	for time := rng.ExpFloat64(); time < mean; time += rng.ExpFloat64() {
		arrivals++
	}
	return rounded(arrivals, 0)
}
