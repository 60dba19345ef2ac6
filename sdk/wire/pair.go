package wire

// Pair is the place of views i < j in [Reduced.Crosses].
func Pair(i, j int) int { return j*(j-1)/2 + i }
