package results

import (
	"maps"
	"slices"
)

// Report is a finished report.
type Report struct {
	// Contents holds report.html, summary.md, the tables and the figures by file name.
	Contents map[string][]byte
	Warnings
}

// Files implements [Result].
func (r *Report) Files() []File {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(r.Contents)) {
		files = append(files, BytesFile(name, r.Contents[name]))
	}
	return append(files, ResultFile(struct{}{}, r.Warnings))
}

// Summary is empty: all there is to say is where the report is, which only the runner knows.
func (r *Report) Summary() []string { return nil }
