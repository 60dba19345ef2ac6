package numeric

// ShrinkageSums describe n standardised rows A, whose constant columns are zero.
type ShrinkageSums struct {
	// Lengths has each row's sum of squares.
	Lengths []float64
	// FourthPowers sums those of A's entries, and GramSquares the squares of the entries of AA'.
	FourthPowers, GramSquares float64
}

// Shrinkage is that of Schäfer and Strimmer (2005) towards uncorrelated features. With p varying columns it is
//
//	(nE - F) / ((n-1)F),  F = |AA'|² - p(n-1)²,  E = Σ_r (Σ_j A_rj²)² - Σ_rj A_rj⁴
//
// within 0 and 1, and 1 if the features are uncorrelated already.
func (s ShrinkageSums) Shrinkage() float64 {
	n := float64(len(s.Lengths))
	var diagonal float64
	for _, length := range s.Lengths {
		diagonal += length * (n - 1)
	}
	e := Dot(s.Lengths, s.Lengths) - s.FourthPowers
	f := s.GramSquares - diagonal
	if f <= 1e-12*diagonal {
		return 1
	}
	return max(0, min(1, (n*e-f)/((n-1)*f)))
}
