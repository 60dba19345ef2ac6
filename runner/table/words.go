package table

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// The commonest lines and cells are read eight bytes at a time, as one word.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// matches has the high bit set in each byte of the word that equals b.
func matches(word uint64, b byte) uint64 {
	differs := word ^ uint64(b)*eachByte
	return ^(differs&^highBits + ^uint64(highBits) | differs) & highBits
}

// splitPlain appends the cells of a line in which nothing is quoted or needs trimming.
func splitPlain(cells [][]byte, line []byte, delimiter byte) (_ [][]byte, plain bool) {
	start, i := 0, 0
	for ; i+8 <= len(line); i += 8 {
		word := binary.LittleEndian.Uint64(line[i:])
		found := matches(word, delimiter)
		// Adding 0x5d leaves the high bit clear in spaces, control characters and the quote.
		if (word|^(word+0x5d*eachByte))&highBits&^found != 0 {
			return cells, false
		}
		for ; found != 0; found &= found - 1 {
			end := i + bits.TrailingZeros64(found)/8
			cells, start = append(cells, line[start:end]), end+1
		}
	}
	for ; i < len(line); i++ {
		if line[i] == delimiter {
			cells, start = append(cells, line[start:i]), i+1
		} else if line[i] <= '"' || line[i] >= 0x80 {
			return cells, false
		}
	}
	return append(cells, line[start:]), true
}

// parseShort parses two to eight digits and decimal marks, of which one at most is a mark.
func parseShort(digits []byte, mark byte, sign uint64) (float64, bool) {
	if len(digits) < 2 || len(digits) > 8 || cap(digits) < 8 {
		return 0, false
	}
	// Zeros come in at the front, and what lies beyond the cell falls off.
	padding := uint(64 - 8*len(digits))
	word := binary.LittleEndian.Uint64(digits[:8])<<padding | '0'*eachByte&(1<<padding-1)
	decimals := 0
	if found := matches(word, mark); found != 0 {
		at := uint(bits.TrailingZeros64(found)) &^ 7
		word, decimals = word&^(1<<at<<8-1)|word&(1<<at-1)<<8|'0', 7-int(at/8)
	}
	if word ^= '0' * eachByte; (word|(word+0x76*eachByte))&highBits != 0 {
		return 0, false
	}
	word = joinDigits(word)
	return math.Float64frombits(sign | math.Float64bits(float64(int64(word))/powersOfTen[decimals])), true
}

// leadingDigits parses up to seven digits before a byte, from text of eight bytes or more. The length counts that byte, and is 0 if the text starts otherwise.
func leadingDigits(text []byte, end byte) (value, length int) {
	word := binary.LittleEndian.Uint64(text) ^ '0'*eachByte
	digits := bits.TrailingZeros64((word|(word+0x76*eachByte))&highBits) / 8
	if digits == 0 || digits == 8 || text[digits] != end {
		return 0, 0
	}
	return int(joinDigits(word << uint(64-8*digits))), digits + 1
}

// joinDigits joins neighbours into numbers of two digits, then four, then eight.
func joinDigits(word uint64) uint64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return (word*10000 + word>>32) & 0xffffffff
}
