package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// parseDecimal parses an ordinary finite number with the given decimal mark.
// Digits below 2^53 and powers of ten up to 1e19 are exact floats, so their
// quotient is correctly rounded (Clinger 1990). Up to 19 digits are divided
// as integers, and strconv does the rest.
func parseDecimal(cell []byte, mark byte) (float64, bool) {
	if len(cell) == 0 {
		return 0, false
	}
	// Signs are unpredictable, and written thus the test for a minus needs no branch.
	i := 0
	if cell[0] == '-' {
		i = 1
	}
	sign, mantissa := uint64(i)<<63, uint64(0)
	if cell[0] == '+' {
		i++
	}
	if value, ok := parseShort(cell[i:], mark, sign); ok {
		return value, true
	}
	start := i
	for ; i < len(cell) && cell[i]-'0' < 10; i++ {
		mantissa = mantissa*10 + uint64(cell[i]-'0')
	}
	whole, decimals := i-start, 0
	if i < len(cell) && cell[i] == mark {
		for i++; i < len(cell) && cell[i]-'0' < 10; i++ {
			mantissa = mantissa*10 + uint64(cell[i]-'0')
			decimals++
		}
	}
	const longest = 19 // More digits may have overflowed.
	switch {
	case whole+decimals == 0, i < len(cell) && (cell[i]|0x20 != 'e' || bytes.IndexByte(cell[i:], '_') >= 0):
		return 0, false
	case i == len(cell) && whole+decimals <= longest && mantissa < 1<<53:
		return math.Float64frombits(sign | math.Float64bits(float64(int64(mantissa))/powersOfTen[decimals])), true
	case i == len(cell) && whole+decimals <= longest:
		return math.Float64frombits(sign | math.Float64bits(divide(mantissa, uint64(powersOfTen[decimals])))), true
	}
	if at := start + whole; at < len(cell) && cell[at] == ',' {
		var room [32]byte
		pointed := append(room[:0], cell...)
		pointed[at] = '.'
		value, err := strconv.ParseFloat(string(pointed), 64)
		return value, err == nil
	}
	value, err := strconv.ParseFloat(string(cell), 64)
	return value, err == nil
}

// divide returns the correctly rounded quotient of positive integers. It takes
// 62 bits or more of it, and sets the last if any is left over, which breaks false ties.
func divide(a, b uint64) float64 {
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	quotient, remainder := bits.Div64(a>>2, a<<62, b)
	scale := math.Float64frombits(uint64(1023+shiftB-shiftA-62) << 52)
	return float64(int64(quotient|min(remainder, 1))) * scale
}

var (
	plainSigns = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "\u2019", " ")
	thousands  = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([. ]\d{3})+(,\d*)?$`),
	}
	infinite = regexp.MustCompile(`(?i)^[-+]?(inf|infinity|∞|[\d.,]+e\+?\d{3,})$`)
)

// parseFormatted also accepts thousands separators and a typeset minus.
func parseFormatted(cell []byte, mark byte) (float64, bool) {
	if value, ok := parseDecimal(cell, mark); ok || len(cell) == 0 || cell[len(cell)-1]-'0' >= 10 || cell[0]|0x20-'a' < 26 {
		return value, ok
	}
	plain := []byte(plainSigns.Replace(string(cell)))
	if thousands[mark].Match(plain) {
		plain = bytes.ReplaceAll(bytes.ReplaceAll(plain, []byte{' '}, nil), []byte{'.' + ',' - mark}, nil)
	}
	return parseDecimal(plain, mark)
}

// parseBoolean reads True and False as Python, R and JSON write them.
func parseBoolean(cell []byte) (float64, bool) {
	switch string(cell) {
	case "True", "TRUE", "true":
		return 1, true
	case "False", "FALSE", "false":
		return 0, true
	}
	return 0, false
}

func isBoolean(cell []byte) bool {
	_, ok := parseBoolean(cell)
	return ok
}

// ParseCell parses a cell with either decimal mark, to tell numbers from words.
func ParseCell(cell []byte) (float64, bool) {
	if value, ok := parseBoolean(cell); ok {
		return value, true
	}
	if value, ok := parseFormatted(cell, '.'); ok {
		return value, true
	}
	return parseFormatted(cell, ',')
}

// IsNumber reports whether a cell is a number, with either decimal mark, or a boolean.
func IsNumber(cell []byte) bool {
	_, ok := ParseCell(cell)
	return ok
}

// IsWord reports whether a cell is neither a number nor missing.
func IsWord(cell []byte) bool { return !IsNumber(cell) && !IsMissing(cell) }

// IsInteger reports whether a cell is a whole number. It accepts "7.0" too, as pandas writes whole numbers beside a gap.
func IsInteger(cell []byte) bool {
	digits := bytes.TrimPrefix(bytes.TrimSuffix(cell, []byte(".0")), []byte("-"))
	return len(digits) > 0 && len(bytes.TrimLeft(digits, "0123456789")) == 0
}

func isMissingLabel(cell string) bool {
	switch cell {
	case "", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "<NA>", ".", "?":
		return true
	}
	return false
}

// IsMissing reports whether a cell stands for a missing number. Some such words, as None, are fair labels.
func IsMissing(cell []byte) bool {
	if isMissingLabel(string(cell)) {
		return true
	}
	switch strings.ToLower(string(cell)) {
	case "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "#na", "#null!", `\n`, "-", "--", "–", "—":
		return true
	}
	return false
}

// ErrWord is the cause of an error on a word among numbers.
var ErrWord = errors.New("is not a number")

// notation reads numbers, and learns the decimal mark from the first that can
// be read in only one way.
type notation struct {
	// mark is the decimal mark, or 0 while it is unknown.
	mark byte
	// pointGroups says that 1.234 may mean 1234, as in files with semicolons.
	pointGroups bool
	// unsure is the first cell, such as 1,234, that was read with a guessed mark.
	unsure  string
	guessed byte
	gaps    gapMarks
	// keepsInfinite is set for square matrices, whose diagonal may be infinite.
	keepsInfinite bool
}

// parse returns a cell's value, which is NaN if it is missing.
func (n *notation) parse(cell []byte) (float64, error) {
	if n.mark != 0 {
		if value, ok := parseFormatted(cell, n.mark); ok {
			return value, nil
		}
	}
	if IsMissing(cell) {
		return math.NaN(), nil
	}
	withPoint, point := parseFormatted(cell, '.')
	withComma, comma := parseFormatted(cell, ',')
	switch {
	case !point && !comma && n.keepsInfinite && infinite.Match(cell):
		return math.Inf(1), nil
	case !point && !comma && infinite.Match(cell):
		return 0, fmt.Errorf("%s is infinite; replace it with a number, or leave the cell empty", quote(cell))
	case !point && !comma:
		return 0, fmt.Errorf("%s %w", quote(cell), ErrWord)
	case n.mark != 0:
		return 0, fmt.Errorf("%s does not have the table's decimal mark, %q; mend the cell or set `decimal`", quote(cell), string(n.mark))
	case point && comma && withPoint == withComma:
		return withPoint, nil
	}
	value, mark := withPoint, byte('.')
	if !point || comma && bytes.IndexByte(cell, ',') >= 0 {
		value, mark = withComma, ','
	}
	if n.guessed != 0 && n.guessed != mark {
		return 0, fmt.Errorf("%s and the earlier %q have different marks; set `decimal` to \".\" or \",\"", quote(cell), n.unsure)
	}
	if !point || !comma || mark == '.' && !n.pointGroups {
		n.mark = mark
	} else if n.guessed == 0 {
		n.unsure, n.guessed = string(cell), mark
	}
	return value, nil
}

// measure is parse for a view, where True and False are numbers and not labels.
func (n *notation) measure(cell []byte) (float64, error) {
	if n.gaps.hasText(cell) {
		return math.NaN(), nil
	}
	value, ok := parseBoolean(cell)
	if ok {
		return value, nil
	}
	return n.parse(cell)
}

// settled reports a guess that no later number confirmed.
func (n *notation) settled() error {
	if n.mark != 0 || n.guessed == 0 {
		return nil
	}
	return fmt.Errorf("the mark in %q may set off decimals or thousands; set `decimal` to \".\" or \",\"", n.unsure)
}

// quote shows a cell in a message.
func quote(cell []byte) string { return fmt.Sprintf("%.60q", cell) }
