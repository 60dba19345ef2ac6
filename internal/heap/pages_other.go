//go:build !linux

package heap

// Make is make for a slice that may be large. Only Linux needs more.
func Make[T int | int32 | float64](count int) []T { return make([]T, count) }
