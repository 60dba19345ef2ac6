package sparse

import (
	"fmt"
	"testing"
)

func BenchmarkElasticNetCCA(b *testing.B) {
	for _, p := range []int{10_000, 100_000} {
		views := signalViews(1, 200, p, 50)
		for _, strength := range []float64{1, 0.5, 0.1} {
			b.Run(fmt.Sprintf("p=%d/alpha=%g", p, strength), func(b *testing.B) {
				b.ReportAllocs()
				var model fitted
				for b.Loop() {
					model = fit(b, elasticNetCCA, views, given{"latent_dimensions": 2, alpha: strength})
				}
				b.ReportMetric(float64(len(activeRows(model.Weights(0)))), "features")
				b.ReportMetric(float64(model.Diagnostics().Iterations), "sweeps")
				b.ReportMetric(*model.Diagnostics().Objective, "objective")
			})
		}
	}
}
