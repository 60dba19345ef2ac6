package infer

// The methods of a permutation test.
const (
	Auto           = "auto"
	Simple         = "simple"
	Stepwise       = "stepwise"
	CrossValidated = "cv"
	HeldOut        = "holdout"
)

// onTestRows reports whether a method judges a model by rows that it has not seen.
func onTestRows(method string) bool { return method == CrossValidated || method == HeldOut }

// assumptions complete "this test assumes". The other methods need only that rows, or blocks, are independent.
var assumptions = map[string]string{
	Simple:   "that no rows are noisier than others in several views at once, and that there are no confounds",
	Stepwise: "that no rows are noisier than others in several views at once, and that each dimension's scores follow its factor well",
}

// Folds returns the number of folds and of repeats for a test of k dimensions whose model has none: five, or as many
// as leave enough test rows. Repeats matter for power in small studies. It returns 0 if the units cannot fill two folds.
func Folds(rows, units, k int) (folds, repeats int) {
	const usual, small = 5, 500
	folds = min(usual, units, max(2, rows/(k+spareRows)))
	switch {
	case folds < 2 || rows/2 < 1+spareRows:
		return 0, 0
	case rows < small && units > folds:
		return folds, 3
	}
	return folds, 1
}
