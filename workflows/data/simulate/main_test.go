package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedFilesAreTheSimulated(t *testing.T) {
	for path, want := range studies() {
		got, err := os.ReadFile(filepath.Join("..", path))
		if err != nil || string(got) != want.String() {
			t.Errorf("%s is stale; run make generate", path)
		}
	}
}
