//go:build !linux

package table

func newLarge[T int | int32 | float64](count int) []T { return make([]T, count) }
