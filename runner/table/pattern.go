package table

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SampleFile is the file of one sample.
type SampleFile struct{ ID, Path string }

// splitPattern cuts a path before its first part with a * that is no file or folder as written. The pattern is "" if there is none.
func splitPattern(path string) (folder, pattern string) {
	for start := 0; start < len(path); {
		end := start
		for end < len(path) && !os.IsPathSeparator(path[end]) {
			end++
		}
		if strings.Contains(path[start:end], "*") {
			if _, err := os.Lstat(path[:end]); err != nil {
				return path[:start], path[start:]
			}
		}
		start = end + 1
	}
	return path, ""
}

// Pattern returns the end of a path that stands for a file of each sample, such as sub-*/matrix.csv, or else "".
func (s Source) Pattern() string {
	_, pattern := splitPattern(s.Path)
	return filepath.ToSlash(pattern)
}

// SampleFiles lists the files that the pattern matches, by name. What the first * matched is the id, and any later * stands for that too.
func (s Source) SampleFiles() ([]SampleFile, error) {
	folder, pattern := splitPattern(s.Path)
	first, _, _ := strings.Cut(filepath.ToSlash(pattern), "/")
	entries, err := os.ReadDir(filepath.Clean(folder))
	if err != nil {
		return nil, fmt.Errorf("there is no folder %q", filepath.Clean(folder))
	}
	before, stars := strings.Index(first, "*"), strings.Count(first, "*")
	var files []SampleFile
	for _, entry := range entries {
		name := entry.Name()
		length := (len(name) - len(first) + stars) / stars
		if length < 1 || before == 0 && name[0] == '.' { // As in a shell, * passes over hidden files.
			continue
		}
		id := name[before:][:length]
		if strings.ReplaceAll(first, "*", id) != name {
			continue
		}
		path := folder + strings.ReplaceAll(pattern, "*", id)
		if _, err := os.Lstat(path); err == nil && !isFolder(path) {
			files = append(files, SampleFile{TextOf([]byte(id)), path})
		}
	}
	if files == nil && strings.Count(pattern, "*") > 1 {
		return nil, errors.New("no file matches; a path has one *, which stands for the id, or several that all stand for it")
	} else if files == nil {
		return nil, errors.New("no file matches")
	}
	return files, nil
}

// ChooseSampleFiles applies `exclude_samples` and `sample_pattern` to them.
func (s Source) ChooseSampleFiles() (chosen []SampleFile, err error) {
	files, err := s.SampleFiles()
	if err != nil {
		return nil, err
	}
	samples := newSampleFilter(s)
	for _, file := range files {
		if id, kept := samples.apply(file.ID); kept {
			chosen = append(chosen, SampleFile{id, file.Path})
		}
	}
	return chosen, samples.check()
}

// IsCollection reports whether the path stands for several files: those of a pattern, or of a 10x folder.
func (s Source) IsCollection() bool { return s.Pattern() != "" || isFolder(s.Path) }

// Files lists all that the source reads. What cannot be found is left for the reading to report.
func (s Source) Files() (files []string) {
	switch {
	case s.Pattern() != "":
		matched, _ := s.SampleFiles()
		for _, file := range matched {
			files = append(files, file.Path)
		}
	case isFolder(s.Path):
		files, _ = TenXFiles(s.Path)
	default:
		files = []string{s.Path}
	}
	return append(files, slices.DeleteFunc([]string{s.RowNames, s.ColumnNames}, func(name string) bool { return !s.IsNameFile(name) })...)
}

// ForSample returns the source of one sample's file. The keys that choose samples and features apply to the whole view, and so are left out.
func (s Source) ForSample(file SampleFile) Source {
	folder, _ := splitPattern(s.Path)
	s.shown = filepath.ToSlash(strings.TrimPrefix(file.Path, folder))
	s.square = s.Triangle != ""
	s.Path, s.Triangle = file.Path, ""
	s.Columns, s.Exclude, s.ExcludeSamples, s.SamplePattern = nil, nil, nil, ""
	if s.Long != nil {
		s.ID, s.Columns, s.Header = s.Long.Feature, []string{s.Long.Value}, s.longHeader()
		s.Long = nil
	}
	for _, names := range []*string{&s.RowNames, &s.ColumnNames} {
		if s.IsNameFile(*names) {
			*names = ""
		}
	}
	return s
}
