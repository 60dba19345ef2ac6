package output

import (
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

// fullPrecision is more characters than a number has that a person typed or rounded.
const fullPrecision = 15

var (
	scoresName   = regexp.MustCompile(`^(scores|deviation)_.+\.csv$`)
	scoresHeader = regexp.MustCompile(`^id(,deviation|(,dim\d+)+)$`)
)

// unlisted is the ledger for a folder that has none, as the first release's transform left it.
// A table's form alone could be another tool's, so it counts only if the folder holds nothing else.
func (f *Folder) unlisted() map[string][]string {
	ledger := map[string][]string{}
	entries, _ := fs.ReadDir(f.FS(), ".") // A folder that cannot be read shows nothing.
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") {
			continue
		}
		if !entry.Type().IsRegular() || !scoresName.MatchString(name) || !f.holdsScores(name) {
			return map[string][]string{}
		}
		ledger[name] = []string{f.hash(name)}
	}
	return ledger
}

// holdsScores reports whether a file has transform's header, and only numbers as transform writes them.
func (f *Folder) holdsScores(name string) bool {
	file, err := f.root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	rows := csv.NewReader(file)
	header, err := rows.Read()
	if err != nil || !scoresHeader.MatchString(strings.Join(header, ",")) {
		return false
	}
	precise := false
	for {
		row, err := rows.Read()
		if err != nil {
			return precise && errors.Is(err, io.EOF)
		}
		for _, cell := range row[1:] {
			if !isShortest(cell) {
				return false
			}
			precise = precise || len(cell) >= fullPrecision
		}
	}
}

func isShortest(cell string) bool {
	value, err := strconv.ParseFloat(cell, 64)
	return err == nil && (cell == strconv.FormatFloat(value, 'g', -1, 64) || cell == strconv.FormatFloat(value, 'f', -1, 64))
}
