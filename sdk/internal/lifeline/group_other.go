//go:build !unix

package lifeline

func killOwnGroup() {}
