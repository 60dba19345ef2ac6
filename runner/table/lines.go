package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// longestLine bounds a line or a quoted cell. A million features take 25 MB.
const longestLine = 256 << 20

// lines yields a text's lines, after any that were read ahead.
type lines struct {
	file    string
	scanner *bufio.Scanner
	ahead   [][]byte
	// number is that of the line that next returned last.
	number int
}

func newLines(file string, r io.Reader) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 1<<16), longestLine)
	// A long line arrives in many reads, and its start need not be searched again.
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := searched + indexLineEnd(data[searched:])
		if !atEOF && end+1 >= len(data) || len(data) == 0 {
			searched = end
			return 0, nil, nil
		}
		searched = 0
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			return end + 2, data[:end], nil
		}
		return min(end+1, len(data)), data[:end], nil
	})
	return &lines{file: file, scanner: scanner}
}

// indexLineEnd finds the first CR or LF, or else returns len(data).
func indexLineEnd(data []byte) int {
	const window = 1024 // Spares a file without LFs a search to its end for each line.
	for start := 0; start < len(data); start += window {
		part := data[start:min(start+window, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return start + end
		}
	}
	return len(data)
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	l.number++
	if len(l.ahead) > 0 {
		line := l.ahead[0]
		l.ahead = l.ahead[1:]
		return line, nil
	}
	if !l.scanner.Scan() {
		switch err := l.scanner.Err(); {
		case err == nil:
			return nil, io.EOF
		case errors.Is(err, bufio.ErrTooLong):
			return nil, fmt.Errorf("%s: line %d is longer than the limit of %d MiB", l.file, l.number, longestLine>>20)
		default:
			return nil, fmt.Errorf("%s: %w", l.file, err)
		}
	}
	line := l.scanner.Bytes()
	if bytes.IndexByte(line, 0) >= 0 {
		return nil, fmt.Errorf("%s: line %d holds binary data; save the table as CSV or, if it is UTF-16 text, set `encoding: utf-16le`", l.file, l.number)
	}
	if !utf8.Valid(line) {
		return nil, fmt.Errorf("%s: line %d is not UTF-8 text; save the table as CSV in UTF-8, or set `encoding`, for example to windows-1252", l.file, l.number)
	}
	return line, nil
}

// The head of a table, from which its form is worked out, ends at headRows, or
// sooner if its rows are long.
const (
	headRows       = 200
	fewestHeadRows = 6
	headBytes      = 256 << 10
)

func headIsFull(rows, size int) bool {
	return rows >= headRows || rows >= fewestHeadRows && size >= headBytes
}

// peek returns the first lines that are neither blank nor comments. It leaves
// them for next to return.
func (l *lines) peek() ([][]byte, error) {
	var all, head [][]byte
	start := l.number
	for size := 0; !headIsFull(len(head), size); {
		line, err := l.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		line = bytes.Clone(line)
		all = append(all, line)
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 && !startsWithMark(trimmed) {
			head, size = append(head, line), size+len(line)
		}
	}
	l.ahead, l.number = all, start
	return head, nil
}
