// Package lists holds the few operations on slices that the standard library lacks.
package lists

import "slices"

// Range returns 0, 1, ..., n-1.
func Range(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// Map applies f to each item.
func Map[From, To any](items []From, f func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// AppendNew appends the items that the list does not hold yet.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Pick returns the values at the given positions, or nil if values is nil.
func Pick[T any](values []T, positions []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = values[position]
	}
	return picked
}

// Count returns the number of items of which holds is true.
func Count[T any](items []T, holds func(T) bool) int {
	n := 0
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// Positions maps each item to the place where it first stands.
func Positions[T comparable](items []T) map[T]int {
	index := make(map[T]int, len(items))
	for i, item := range slices.Backward(items) {
		index[item] = i
	}
	return index
}

// Shared counts the different items that both lists have.
func Shared[T comparable](a, b []T) int {
	unseen := Positions(a)
	before := len(unseen)
	for _, item := range b {
		delete(unseen, item)
	}
	return before - len(unseen)
}

// Spread puts some values in their places among n, and gives the others the zero value. Nil values stay nil, and nil places stand for all.
func Spread[T any](values []T, places []int, n int) []T {
	if values == nil || places == nil {
		return values
	}
	all := make([]T, n)
	for at, place := range places {
		all[place] = values[at]
	}
	return all
}
