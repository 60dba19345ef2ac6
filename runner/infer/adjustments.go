package infer

import (
	"fmt"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
)

// adjustments are the forms of a study that a search's candidates need. Mostly there is just one.
type adjustments struct {
	scheme  *Scheme
	studies []*adjusted
	indices map[string]int
	// failures has the error of each recipe that cannot be started, and so has no study.
	failures map[string]error
}

func adjustAll(s fit.Session, scheme *Scheme, pipelines []fit.Pipeline) *adjustments {
	a := &adjustments{scheme: scheme, indices: map[string]int{}, failures: map[string]error{}}
	for _, p := range pipelines {
		key := a.key(p)
		if _, known := a.indices[key]; known || a.failures[key] != nil {
			continue
		}
		study, err := adjust(s, scheme, p)
		if err != nil {
			a.failures[key] = err
			continue
		}
		a.indices[key] = len(a.studies)
		a.studies = append(a.studies, study)
	}
	return a
}

// key is all that [adjust] takes from a candidate.
func (a *adjustments) key(p fit.Pipeline) string {
	return fmt.Sprintf("%q %t", a.scheme.starts(p), p.Estimator.Linear)
}

func (a *adjustments) index(p fit.Pipeline) int { return a.indices[a.key(p)] }

func (a *adjustments) failure(p fit.Pipeline) error {
	if len(a.failures) == 0 {
		return nil
	}
	return a.failures[a.key(p)]
}

// group lists, for each study, the pipelines that it serves.
func (a *adjustments) group(pipelines []fit.Pipeline) [][]int {
	if len(a.studies)+len(a.failures) == 1 {
		return [][]int{lists.Range(len(pipelines))}
	}
	members := make([][]int, len(a.studies))
	for i, p := range pipelines {
		if study, ok := a.indices[a.key(p)]; ok {
			members[study] = append(members[study], i)
		}
	}
	return members
}

func (a *adjustments) shuffleable() []fit.Study {
	return lists.Map(a.studies, func(study *adjusted) fit.Study { return fit.Study{Session: study.session, Shuffled: study.shuffled} })
}
