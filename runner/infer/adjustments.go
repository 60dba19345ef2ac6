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
}

func adjustAll(s fit.Session, scheme *Scheme, pipelines []fit.Pipeline) (*adjustments, error) {
	a := &adjustments{scheme: scheme, indices: map[string]int{}}
	for _, p := range pipelines {
		key := a.key(p)
		if _, known := a.indices[key]; known {
			continue
		}
		study, err := adjust(s, scheme, p)
		if err != nil {
			return nil, err
		}
		a.indices[key] = len(a.studies)
		a.studies = append(a.studies, study)
	}
	return a, nil
}

// key is all that [adjust] takes from a candidate.
func (a *adjustments) key(p fit.Pipeline) string {
	return fmt.Sprintf("%q %t", a.scheme.starts(p), p.Estimator.Linear)
}

func (a *adjustments) index(p fit.Pipeline) int { return a.indices[a.key(p)] }

// group lists, for each study, the pipelines that it serves.
func (a *adjustments) group(pipelines []fit.Pipeline) [][]int {
	if len(a.studies) == 1 {
		return [][]int{lists.Range(len(pipelines))}
	}
	members := make([][]int, len(a.studies))
	for i, p := range pipelines {
		study := a.index(p)
		members[study] = append(members[study], i)
	}
	return members
}

func (a *adjustments) shuffleable() []fit.Study {
	return lists.Map(a.studies, func(study *adjusted) fit.Study { return fit.Study{Session: study.session, Shuffled: study.shuffled} })
}
