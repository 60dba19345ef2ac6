package sniff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// findPattern looks for columns whose names hold the ids, such as "LFQ intensity S01", "aligned/S01.bam" or "F7_S01".
func (in *Proposal) findPattern(ids []string) error {
	if in.SamplePattern != "" || in.upright {
		return nil
	}
	_, rows := in.firstColumn()
	labelled := rows != nil || in.outline.Frame != nil
	patterns, lost := findPatterns(in.outline.Names, ids, labelled)
	if lost != "" {
		return fmt.Errorf("%s: its columns are named after another file's samples, but no `sample_pattern` finds all the ids, as %q misses %q; rename the columns",
			in.outline.File, patterns[0], lost)
	}
	if patterns == nil {
		return nil
	}
	in.Turn("its columns are named after another file's samples")
	in.choosePattern(patterns)
	if strings.HasPrefix(in.SamplePattern, "*") && strings.Count(in.SamplePattern, "*") > 1 {
		// So loose a pattern also fits an annotation such as POS_BP.
		fits := func(name string) bool { return strings.Contains(name, strings.Trim(in.SamplePattern, "*")) }
		annotations := slices.DeleteFunc(slices.Clone(in.outline.Names), func(name string) bool { return !fits(name) || !newHeading(name, 0).hasWord(annotationWords) })
		if 2*len(annotations) < len(ids) {
			in.LeaveOutSamples(annotations, "these seem to describe the features")
		}
	}
	return nil
}

// AdvisePattern ends the error of two files without a common id, if one's ids stand inside the other's. Otherwise it returns "".
func AdvisePattern(a, b *Table) string {
	for _, pair := range [][2]*Table{{a, b}, {b, a}} {
		patterns, lost := findPatterns(pair[0].IDs, pair[1].IDs, true)
		if patterns != nil && lost == "" && pair[0].Source.SamplePattern == "" {
			return fmt.Sprintf("; those of %s hold the other file's, so it may need `sample_pattern: %q`", pair[0].File, patterns[len(patterns)-1])
		}
	}
	return ""
}

// choosePattern sets `sample_pattern` to the last of a file's sets of measurements, since
// tools write their normalised values after the raw ones.
// It reports false if a pattern has been chosen already.
func (in *Proposal) choosePattern(patterns []string) bool {
	if in.SamplePattern != "" {
		return false
	}
	rank := func(pattern string) int {
		if namesEvidence.MatchString(pattern) {
			return 1
		}
		return 0
	}
	slices.Reverse(patterns)
	slices.SortStableFunc(patterns, func(a, b string) int { return rank(a) - rank(b) })
	in.SamplePattern, in.OtherPatterns = patterns[0], patterns[1:]
	if strings.Count(in.SamplePattern, "*") > 1 {
		in.explain("sample_pattern", "the last * stands for the id, and what comes before it varies")
	} else {
		in.explain("sample_pattern", "the * stands for the id")
	}
	return true
}

// How much of what stands before an id is left open by a pattern.
const (
	fixedPrefix = iota
	fixedParts
	anyPrefix
)

// findPatterns returns the strictest patterns that find as many of the ids among the names as any, in the order of their last columns.
// lost is an id that stands in a name, but that even a loose pattern misses.
// A bare number is found in too many features' names, so such ids count only if allowed, and if nearly all are found.
func findPatterns(names, ids []string, allowNumbers bool) (patterns []string, lost string) {
	known := map[string]bool{}
	for _, id := range ids {
		known[id] = allowNumbers || strings.ContainsFunc(id, unicode.IsLetter)
	}
	var found [anyPrefix + 1]map[string]map[string]bool
	for kind := range found {
		found[kind] = map[string]map[string]bool{}
	}
	last := map[string]int{}
	anywhere := map[string]bool{}
	for at, name := range names {
		for _, span := range spansOf(name, known) {
			id := name[span[0]:span[1]]
			anywhere[id] = true
			for kind, pattern := range patternsOf(name[:span[0]], id, name[span[1]:]) {
				if found[kind][pattern] == nil {
					found[kind][pattern] = map[string]bool{}
				}
				found[kind][pattern][id] = true
				last[pattern] = at
			}
		}
	}
	enough := max(2, len(ids)/2+1)
	if !slices.ContainsFunc(ids, func(id string) bool { return strings.ContainsFunc(id, unicode.IsLetter) }) {
		enough = max(enough, (9*len(ids)+9)/10)
	}
	most := 0
	for kind, byPattern := range found {
		maps.DeleteFunc(byPattern, func(_ string, ids map[string]bool) bool { return len(ids) < enough })
		candidates := slices.Sorted(maps.Keys(byPattern))
		sizes := lists.Map(candidates, func(pattern string) int { return len(byPattern[pattern]) })
		if len(sizes) == 0 || slices.Max(sizes) <= most {
			continue
		}
		most, patterns, lost = slices.Max(sizes), candidates, ""
		best := byPattern[candidates[slices.Index(sizes, most)]]
		at := slices.IndexFunc(ids, func(id string) bool { return anywhere[id] && !best[id] })
		if kind != fixedPrefix && at >= 0 {
			lost = ids[at]
		}
	}
	slices.SortStableFunc(patterns, func(a, b string) int { return last[a] - last[b] })
	return patterns, lost
}

// patternsOf returns, by kind, the patterns that take the id out of a name.
func patternsOf(prefix, id, suffix string) []string {
	patterns := []string{prefix + "*" + suffix}
	char, _ := utf8.DecodeLastRuneInString(prefix)
	separator := string(char)
	if prefix == "" || char == '?' {
		return patterns
	}
	patterns = append(patterns, strings.Repeat("*"+separator, strings.Count(prefix, separator))+"*"+suffix)
	if !strings.Contains(id, separator) {
		patterns = append(patterns, "**"+separator+"*"+suffix)
	}
	return patterns
}

// spansOf finds the known ids that stand in a name as whole words.
func spansOf(name string, known map[string]bool) (spans [][2]int) {
	if strings.Contains(name, "*") {
		return nil
	}
	starts, ends := []int{0}, []int{len(name)}
	for at, char := range name {
		if isBreak(char) {
			starts = append(starts, at+len(string(char)))
			ends = append(ends, at)
		}
	}
	for _, start := range starts {
		for _, end := range ends {
			if start < end && known[name[start:end]] {
				spans = append(spans, [2]int{start, end})
			}
		}
	}
	return spans
}
