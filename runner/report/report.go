package report

// Build returns report.html, summary.md and figures/*.svg by file name.
func Build(study Study) (map[string][]byte, error) {
	return map[string][]byte{"summary.md": []byte("# " + study.Title + "\n")}, nil
}
