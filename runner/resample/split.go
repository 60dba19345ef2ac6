// Package resample draws folds and permutations, and holds the statistics
// that are computed from them. Each draw depends only on the seed, its
// purpose and its index.
package resample

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// MinTestRows is the least size of a test fold: two rows always correlate at ±1.
const MinTestRows = 3

// Fold lists training and test rows, each in increasing order.
type Fold struct {
	Train, Test []int
}

// Splitter says how rows are cut into folds. Its lists have a code from 0 for
// each row, or are nil.
type Splitter struct {
	Folds   int
	Shuffle bool
	// TestFraction, if set, makes each repeat one random split in place of Folds.
	TestFraction float64
	// Repeats is the number of shuffles; 0 is 1.
	Repeats int
	// Groups keeps rows with one code together, and Labels spreads them evenly.
	Groups, Labels []int
	// Patterns, if set, are spread as evenly as Labels allow.
	Patterns []int
	// Given, if set, makes a fold of each code, whatever else is set.
	Given []int
	// Time, if set, has each row's place in a series. Folds are then consecutive stretches, unless Given or Groups say otherwise.
	Time []int
	// Strata builds all repeats from the same few sets of rows, if those are large enough for [Exchange.InFolds].
	Strata bool
	Seed   uint64
}

// Split cuts n rows into folds, one repeat after another.
func (s Splitter) Split(n int) ([]Fold, error) {
	folds, err := s.split(n)
	if err != nil || !s.inTime() {
		return folds, err
	}
	return leaveGaps(folds, s.Time)
}

func (s Splitter) inTime() bool { return s.Time != nil && s.Groups == nil }

func (s Splitter) split(n int) (all []Fold, err error) {
	if s.Given != nil {
		given := Members(s.Given)
		if len(given) < 2 {
			return nil, errors.New("the column has only one value, and cross-validation needs two folds")
		}
		return foldsOf(codesOf(given, n), len(given))
	}
	if s.TestFraction > 0 && s.inTime() {
		return nil, errors.New("random splits would put a test row's neighbours in time into training; remove test_fraction")
	}
	if s.TestFraction > 0 {
		return s.randomSplits(n)
	}
	if n/s.Folds < MinTestRows {
		return nil, fmt.Errorf("%d folds of %d rows leave a test fold under %d rows, which is too few for a correlation; %s",
			s.Folds, n, MinTestRows, advice(n/MinTestRows))
	}
	if s.inTime() {
		return foldsOf(s.stretches(n), s.Folds)
	}
	deal := Splitter.consecutive
	if s.Groups != nil {
		groups := len(Members(s.Groups))
		if groups < s.Folds {
			return nil, fmt.Errorf("%d folds need as many groups, but there are %d; %s", s.Folds, groups, advice(groups))
		}
		deal = Splitter.grouped
	} else if s.Labels != nil || slices.ContainsFunc(s.Patterns, func(pattern int) bool { return pattern != s.Patterns[0] }) {
		deal = Splitter.stratified
	}
	assign := s.dealer(n, deal)
	for repeat := range max(s.Repeats, 1) {
		folds, err := foldsOf(assign(repeat), s.Folds)
		if err != nil {
			return nil, err
		}
		all = append(all, folds...)
	}
	return all, nil
}

// SplitRows is Split for some of the rows, such as an outer fold's training rows.
func (s Splitter) SplitRows(rows []int) ([]Fold, error) {
	s.Groups = lists.Pick(s.Groups, rows)
	s.Labels = lists.Pick(s.Labels, rows)
	s.Patterns = lists.Pick(s.Patterns, rows)
	s.Given = lists.Pick(s.Given, rows)
	s.Time = lists.Pick(s.Time, rows)
	folds, err := s.Split(len(rows))
	for i, fold := range folds {
		folds[i] = Fold{lists.Pick(rows, fold.Train), lists.Pick(rows, fold.Test)}
	}
	return folds, err
}

// Subsample keeps the share size/n of each fold's training and test rows. Given blocks, it takes one after another, and cuts only the last.
func Subsample(folds []Fold, size, n int, blocks []int, seed uint64) ([]Fold, error) {
	smaller := make([]Fold, len(folds))
	for i, fold := range folds {
		random := numeric.NewRand(seed, "subsample", i)
		draw := func(rows []int) []int {
			units := Members(lists.Range(len(rows)))
			if blocks != nil {
				units = Members(lists.Pick(blocks, rows))
			}
			order := slices.Concat(lists.Pick(units, random.Perm(len(units)))...)
			return slices.Sorted(slices.Values(lists.Pick(rows, order[:size*len(rows)/n])))
		}
		smaller[i] = Fold{draw(fold.Train), draw(fold.Test)}
		fewest := min(len(smaller[i].Train), len(smaller[i].Test))
		if fewest < MinTestRows {
			return nil, fmt.Errorf("a round of %d rows leaves a fold with %d, and a correlation needs %d; raise min_resources or use fewer folds", size, fewest, MinTestRows)
		}
	}
	return smaller, nil
}

// randomSplits draws each one's test rows, or whole groups, afresh. It takes them at even
// steps from a random start in a list that is sorted by label, so each label gives its share.
func (s Splitter) randomSplits(n int) ([]Fold, error) {
	units := Members(lists.Range(n))
	if s.Groups != nil {
		units = Members(s.Groups)
	}
	tested := int(math.Round(s.TestFraction * float64(len(units))))
	folds := make([]Fold, s.Repeats)
	for repeat := range folds {
		random := numeric.NewRand(s.Seed, "random split", repeat)
		shuffled := lists.Pick(units, random.Perm(len(units)))
		slices.SortStableFunc(shuffled, func(a, b []int) int { return s.compare(a[0], b[0]) })
		fold, start := &folds[repeat], random.IntN(len(units))
		for i, rows := range shuffled {
			if (start+i*tested)%len(units) < tested {
				fold.Test = append(fold.Test, rows...)
			} else {
				fold.Train = append(fold.Train, rows...)
			}
		}
		if min(len(fold.Train), len(fold.Test)) < MinTestRows {
			return nil, fmt.Errorf("a split would train on %d rows and test %d, and a correlation needs %d; bring test_fraction closer to 0.5",
				len(fold.Train), len(fold.Test), MinTestRows)
		}
		slices.Sort(fold.Train)
		slices.Sort(fold.Test)
	}
	return folds, nil
}

func advice(mostFolds int) string {
	if mostFolds < 2 {
		return "these data are too few to cross-validate"
	}
	return fmt.Sprintf("use at most %d folds", mostFolds)
}

func (s Splitter) order(n, repeat int) []int {
	if s.Shuffle {
		return numeric.NewRand(s.Seed, "folds", repeat).Perm(n)
	}
	return lists.Range(n)
}

// consecutive gives the first n mod Folds folds one row more than the rest.
func (s Splitter) consecutive(n, repeat int) []int {
	assigned := make([]int, n)
	rows := s.order(n, repeat)
	for fold := range s.Folds {
		size := n / s.Folds
		if fold < n%s.Folds {
			size++
		}
		for _, row := range rows[:size] {
			assigned[row] = fold
		}
		rows = rows[size:]
	}
	return assigned
}

// compare orders two rows by label, and then by pattern.
func (s Splitter) compare(a, b int) int {
	return cmp.Or(codeAt(s.Labels, a)-codeAt(s.Labels, b), codeAt(s.Patterns, a)-codeAt(s.Patterns, b))
}

// codeAt takes nil for rows that are all alike.
func codeAt(codes []int, row int) int {
	if codes == nil {
		return 0
	}
	return codes[row]
}

// stratified sorts the rows, and assigns them to the folds in rotation.
func (s Splitter) stratified(n, repeat int) []int {
	assigned := make([]int, n)
	rows := s.order(n, repeat)
	slices.SortStableFunc(rows, s.compare)
	for i, row := range rows {
		assigned[row] = i % s.Folds
	}
	return assigned
}

// grouped gives each group, largest first, to the fold that has fewest rows
// with its labels so far, then fewest with its patterns, and then fewest rows.
func (s Splitter) grouped(n, repeat int) []int {
	groups := Members(s.Groups)
	order := s.order(len(groups), repeat)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(groups[b]), len(groups[a])) })
	members := make([][]int, s.Folds)
	labels, patterns := tally{s.Labels, map[[2]int]int{}}, tally{s.Patterns, map[[2]int]int{}}
	for _, group := range lists.Pick(groups, order) {
		crowding := lists.Map(lists.Range(s.Folds), func(fold int) []int {
			return []int{labels.alike(fold, group), patterns.alike(fold, group), len(members[fold])}
		})
		fold := slices.MinFunc(lists.Range(s.Folds), func(a, b int) int { return slices.Compare(crowding[a], crowding[b]) })
		members[fold] = append(members[fold], group...)
		labels.add(fold, group)
		patterns.add(fold, group)
	}
	return codesOf(members, n)
}

// tally counts rows by fold and code. Without codes it counts nothing.
type tally struct {
	codes  []int
	counts map[[2]int]int
}

// alike adds up, over some rows, those in a fold that have the same code.
func (t tally) alike(fold int, rows []int) (count int) {
	for _, code := range lists.Pick(t.codes, rows) {
		count += t.counts[[2]int{fold, code}]
	}
	return count
}

func (t tally) add(fold int, rows []int) {
	for _, code := range lists.Pick(t.codes, rows) {
		t.counts[[2]int{fold, code}]++
	}
}

// codesOf reverses [Members].
func codesOf(members [][]int, n int) []int {
	codes := make([]int, n)
	for code, rows := range members {
		for _, row := range rows {
			codes[row] = code
		}
	}
	return codes
}

// foldsOf turns each row's test fold into lists of rows.
func foldsOf(assigned []int, count int) ([]Fold, error) {
	folds := make([]Fold, count)
	for i := range folds {
		fold := &folds[i]
		for row, testFold := range assigned {
			if testFold == i {
				fold.Test = append(fold.Test, row)
			} else {
				fold.Train = append(fold.Train, row)
			}
		}
		if len(fold.Test) < MinTestRows {
			return nil, fmt.Errorf("a test fold would have %d rows, and a correlation needs %d; use fewer folds", len(fold.Test), MinTestRows)
		}
	}
	return folds, nil
}

// Members lists the rows that have each code, leaving out unused codes.
func Members(codes []int) [][]int {
	members := make([][]int, slices.Max(codes)+1)
	for row, code := range codes {
		members[code] = append(members[code], row)
	}
	return slices.DeleteFunc(members, func(rows []int) bool { return rows == nil })
}
