// Command simulate writes the simulated studies that the manual's guides analyse.
// Each study has its own seed, so that changing one leaves the others' files alone.
package main

import (
	"log"
	"maps"
	"os"
	"path/filepath"
)

//go:generate go run .

func main() {
	for path, t := range studies() {
		if err := os.WriteFile(filepath.Join("..", path), []byte(t.String()), 0o600); err != nil {
			log.Fatal(err)
		}
	}
}

// studies returns every table by its path in the folder of data.
func studies() map[string]table {
	all := omics()
	maps.Copy(all, brain())
	maps.Copy(all, visits())
	return all
}
