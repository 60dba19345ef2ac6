package results

// Association is how closely one dimension's scores follow one column of samples.
type Association struct {
	// Dimension counts from 0, and Samples counts those whose value is known.
	Dimension, Samples int
	Column             string
	// Scores says which they are.
	Scores string
	// Effect is η² for labels, of which Highest has the highest mean score, and otherwise Pearson's r.
	Effect  float64
	Highest string
	// PValue and Adjusted are NaN if the blocks are too few for a test, or the user's permutations move rows that are left out.
	PValue, Adjusted float64
	// Exchange is one of the constants below.
	Exchange string
	// Survival is set if the column stands for a time and an event. The effect is then that on their martingale residuals.
	Survival bool
}

// The ways in which an [Association] is tested.
const (
	Freely        = "none"
	WithinBlocks  = "within"
	WholeBlocks   = "whole"
	SignsOfBlocks = "signs"
	ShiftsInTime  = "time"
	ByTable       = "table"
)

// The kinds of scores in an [Association]. Joint factors need no test rows, since no column has guided them.
const (
	HeldOutScores        = "held-out"
	CrossValidatedScores = "cross-validated"
	JointFactors         = "joint factors"
)
