//go:build !linux

package table

func newValues(count int) []float64 { return make([]float64, count) }
