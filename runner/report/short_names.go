package report

import (
	"regexp"
	"strings"
)

var (
	// rankSeparator stands between the parts of a lineage. R writes it as a dot, before a prefix such as g__.
	rankSeparator = regexp.MustCompile(`[;|] *|\.[a-z]__`)
	// unnamedRank says nothing without the part before it.
	unnamedRank = regexp.MustCompile(`(?i)^([a-z]?__)?(|na|other|unknown|unassigned|unclassified|uncultured|sp\.?)[;|]? *$`)
)

// shortNames cuts each long lineage, such as k__Bacteria;p__Firmicutes;g__Blautia, to the fewest last parts that no other name ends in.
func shortNames(names []string) []string {
	endings := make([][]string, len(names))
	counts := map[string]int{}
	for i, name := range names {
		endings[i] = endingsOf(name)
		for _, ending := range endings[i] {
			counts[ending]++
		}
	}
	short := make([]string, len(names))
	for i := range names {
		for _, ending := range endings[i] {
			short[i] = ending
			if counts[ending] == 1 {
				break
			}
		}
	}
	return short
}

// endingsOf lists what may stand for a name, from the shortest to the whole.
func endingsOf(name string) (endings []string) {
	const longest = 30
	if len(name) <= longest || !strings.ContainsAny(name, ";|.") {
		return []string{name}
	}
	separators := rankSeparator.FindAllStringIndex(name, -1)
	end := len(name)
	for i := len(separators) - 1; i >= 0 && len(separators) > 1; i-- {
		start := separators[i][1]
		if name[separators[i][0]] == '.' {
			start = separators[i][0] + 1
		}
		if endings != nil || !unnamedRank.MatchString(name[start:end]) {
			endings = append(endings, name[start:])
		}
		end = separators[i][0]
	}
	return append(endings, name)
}
