package fit

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Predict applies a readout to some scores: first to all that are there, and then to each view's alone.
// An absent view has no predictions.
func Predict(learnt *readout.Readout, scores []*mat.Dense, truth *readout.Target) (all readout.Predictions, byView []readout.Predictions) {
	byView = make([]readout.Predictions, len(scores))
	for i, z := range scores {
		if z != nil {
			alone := make([]*mat.Dense, len(scores))
			alone[i] = z
			byView[i] = learnt.Test(alone, truth)
		}
	}
	return learnt.Test(scores, truth), byView
}

// PredictNew predicts the outcome of rows outside the training set, and measures that as far as the truth is known.
// blocks, which may be nil, numbers the rows that are related. It warns of labels that the training rows lack, and of classes that these rows lack.
func PredictNew(learnt *readout.Readout, scores []*mat.Dense, truth *readout.Target, blocks []int, ids, views []string) (p *results.Predictions, warnings []string) {
	all, byView := Predict(learnt, scores, truth)
	p = &results.Predictions{IDs: ids, Predictions: all, Accuracy: all.Metrics(), Intervals: all.Intervals(blocks), ByBlocks: blocks != nil}
	for i, alone := range byView {
		if alone.Values != nil && p.Accuracy != nil {
			p.ByView = append(p.ByView, results.ViewAccuracy{View: views[i], Accuracy: alone.Metrics()})
		}
	}
	for _, label := range truth.Classes[len(p.Learnt()):] {
		warnings = append(warnings, fmt.Sprintf("no training sample has %s %q, so the new samples that do count as predicted wrongly", truth.Name, label))
	}
	if absent := p.AbsentWords(); absent != "" {
		warnings = append(warnings, fmt.Sprintf("among the new samples, %s, so their accuracy concerns only the other classes", absent))
	}
	return p, warnings
}
