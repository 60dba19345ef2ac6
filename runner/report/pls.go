package report

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// maximisesCovariance is true of the estimators whose readers look for shares of covariance and for bootstrap ratios.
func (m *model) maximisesCovariance() bool {
	return slices.Contains([]string{"PLS", "PLSEY", "PMDCCA", "SpanCCA", "ParkhomenkoCCA"}, m.estimator)
}

// covarianceColumns has one for such a model's shares, or none.
func (m *model) covarianceColumns() []TableColumn {
	if m.fit == nil || m.fit.CovarianceShares == nil || !m.maximisesCovariance() {
		return nil
	}
	return []TableColumn{numberColumn("Share of covariance", lists.Range(m.dimensions()), func(d int) string { return percent(at(m.fit.CovarianceShares, d)) })}
}
