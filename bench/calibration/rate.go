package calibration

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Level is the largest p-value that counts as significant.
const Level = 0.05

// Rate counts the data sets in which a claim was made.
type Rate struct{ Hits, Trials int }

func (r *Rate) add(hit bool) {
	r.Trials++
	if hit {
		r.Hits++
	}
}

// Interval is Wilson's (1927) 95% score interval.
func (r Rate) Interval() (low, high float64) {
	z := distuv.UnitNormal.Quantile(0.975)
	hits, n := float64(r.Hits), float64(r.Trials)
	middle, radius := hits+z*z/2, z*math.Sqrt(hits*(n-hits)/n+z*z/4)
	return max(0, (middle-radius)/(n+z*z)), min(1, (middle+radius)/(n+z*z))
}

// AboveLevel says whether the whole interval lies above Level.
func (r Rate) AboveLevel() bool {
	low, _ := r.Interval()
	return low > Level
}

// String gives the rate and its interval in per cent.
func (r Rate) String() string {
	low, high := r.Interval()
	return fmt.Sprintf("%.1f (%.1f–%.1f)", 100*float64(r.Hits)/float64(r.Trials), 100*low, 100*high)
}
