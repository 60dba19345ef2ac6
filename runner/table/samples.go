package table

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// sampleFilter applies `exclude_samples` and `sample_pattern`. A nil one keeps all.
type sampleFilter struct {
	source  Source
	pattern *regexp.Regexp
	// matched has each entry of `exclude_samples`, and says whether an id has fitted it.
	matched map[string]bool
	globs   map[string]*regexp.Regexp
	// seen lists the ids as written, for hints.
	seen         []string
	fitted, kept int
}

func newSampleFilter(source Source) *sampleFilter {
	if !source.ChoosesSamples() {
		return nil
	}
	f := &sampleFilter{source: source, matched: map[string]bool{}, globs: map[string]*regexp.Regexp{}}
	if source.SamplePattern != "" {
		f.pattern = compileGlob(TextOf([]byte(source.SamplePattern)))
	}
	for _, entry := range source.ExcludeSamples {
		entry = TextOf([]byte(entry))
		f.matched[entry] = false
		if isGlob(entry) {
			f.globs[entry] = compileGlob(entry)
		}
	}
	return f
}

// apply returns the id that a sample takes, and whether it is kept. It can be
// excluded by that id or by the one in the file.
func (f *sampleFilter) apply(written string) (id string, kept bool) {
	if f == nil {
		return written, true
	}
	f.seen = append(f.seen, written)
	id = written
	excluded := f.excludes(written)
	if f.pattern != nil {
		match := f.pattern.FindStringSubmatch(written)
		if match == nil || match[len(match)-1] == "" {
			return "", false
		}
		f.fitted++
		id = match[len(match)-1]
		excluded = f.excludes(id) || excluded
	}
	if !excluded {
		f.kept++
	}
	return id, !excluded
}

func (f *sampleFilter) excludes(id string) bool {
	_, found := f.matched[id]
	if found {
		f.matched[id] = true
	}
	for entry, glob := range f.globs {
		if glob.MatchString(id) {
			f.matched[entry], found = true, true
		}
	}
	return found
}

// check reports, once all ids have been seen, what matched none of them.
func (f *sampleFilter) check() error {
	if f == nil {
		return nil
	}
	if f.pattern != nil && f.fitted == 0 {
		return fmt.Errorf("`sample_pattern`: no id matches %q; there are %s", f.source.SamplePattern, suggest.List(f.seen, 12))
	}
	for _, entry := range f.source.ExcludeSamples {
		if !f.matched[TextOf([]byte(entry))] {
			return fmt.Errorf("`exclude_samples`: no id matches %q; %s", entry, suggest.Hint(entry, f.seen))
		}
	}
	if f.kept == 0 {
		return errors.New("`exclude_samples` leaves no sample")
	}
	return nil
}
