package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// zooNames gives our estimator for each class of cca_zoo 3.2 that has another name.
// The closest spelling would often be another algorithm.
var zooNames = map[string]string{
	"SCCA_PMD": "PMDCCA", "SCCA_IPLS": "IPLSCCA", "SCCA_ADMM": "ADMMCCA", "SCCA_SPAN": "SpanCCA", "ELASTICCCA": "WaijenborgCCA",
	"CCA_EY": "CCAEY", "MCCA_EY": "CCAEY", "PLS_EY": "PLSEY", "DCCA_EY": "DCCAEY",
}

// zooOnly are its classes that need a plugin.
var zooOnly = []string{"CCAR3", "KGCCA", "KTCCA", "PLS_ALS", "PROBABILISTICCCA", "TCCA", "VARIATIONALBAYESCCA"}

// zooDeep are its other neural networks, which have no fit.
var zooDeep = []string{"BARLOWTWINS", "DCCA", "DCCAE", "DCCA_NOI", "DCCA_SDL", "DGCCA", "DMCCA", "DTCCA", "DVCCA", "SPLITAE", "VICREG"}

// hint says what to write in place of an unknown estimator.
func (c Catalog) hint(name string) string {
	upper := strings.ToUpper(name)
	if ours, ok := zooNames[upper]; ok {
		return fmt.Sprintf("did you mean %q? That is its name here; tune any penalty again, as those of cca_zoo 3.2 do not carry over", ours)
	}
	if slices.Contains(zooOnly, upper) {
		return "cca_zoo's class of that name runs as a plugin; start one with `ccaflow plugin new DIR --lang python`"
	}
	if slices.Contains(zooDeep, upper) {
		return `the only neural network here is "DCCAEY", which has another loss; cca_zoo's class needs a plugin that trains it`
	}
	return suggest.Hint(name, lists.Map(c.Estimators(), func(e *Estimator) string { return e.Name }))
}
