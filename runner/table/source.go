// Package table reads the cells of a file under a stated layout. Package sniff works out what the user has not stated.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// Source says where a table is and how to read it. Package sniff works out
// what is left out.
type Source struct {
	Path      string   `key:"path" help:"the file or 10x folder, relative to the workflow; with a *, a file for each sample"`
	Sheet     string   `key:"sheet" help:"the sheet of an xlsx workbook, by name or number from 1; by default the only one with data"`
	ID        string   `key:"id" custom:"true" help:"the column of sample ids, a list of columns, or none; by default a first column that looks like one. In a transposed file, the column that names the features"`
	Columns   []string `key:"columns" help:"the columns to use, as names or globs; by default all"`
	Exclude   []string `key:"exclude" help:"the columns to leave out, as names or globs"`
	Delimiter string   `key:"delimiter" help:"what separates cells: one character, or comma, semicolon, tab or space"`
	Decimal   string   `key:"decimal" help:"the decimal mark: \".\" or \",\""`
	Encoding  string   `key:"encoding" default:"utf-8" help:"the text encoding, such as windows-1252; a byte-order mark overrides it"`
	Header    *bool    `key:"header" help:"whether the first row names the columns"`
	Skip      *int     `key:"skip" min:"0" help:"the number of lines above the table; by default titles and comments are found"`
	Names     string   `key:"names" help:"the line that names the columns, by its first cell or its number, when several lines describe them"`
	Transpose bool     `key:"transpose" help:"features are in rows and samples in columns"`
	Missing   []string `key:"missing" help:"further numbers or words that stand for a gap; [] says that suspected codes, such as -999, are real values"`

	Long     *Long  `key:"long" help:"the table has a row for each sample and feature"`
	Triangle string `key:"triangle" choices:"upper" help:"each sample is a square matrix, whose cells above the diagonal are the features"`

	Variable    string `key:"variable" help:"the array of a .mat or .npz file that has several, or the type of features in a 10x folder"`
	RowNames    string `key:"row_names" help:"for an array, a text file with a line for each row, or a variable of its .mat or .npz file"`
	ColumnNames string `key:"column_names" help:"as row_names, for the array's columns"`

	ExcludeSamples []string `key:"exclude_samples" help:"the samples to leave out, as ids or globs; in a transposed file, also columns of annotations"`
	SamplePattern  string   `key:"sample_pattern" help:"keeps the samples whose ids match, and takes what its last * matched as the id"`

	// MoreID has the further columns, if `id` is a list.
	MoreID []string

	// These are set for one sample's file: its name in messages, and whether it holds a square matrix.
	shown  string
	square bool
}

// DeclinesID reports whether the source says `id: none`.
func (s Source) DeclinesID() bool { return strings.EqualFold(s.ID, "none") }

// ChoosesSamples reports whether the source keeps only some of the samples.
func (s Source) ChoosesSamples() bool { return len(s.ExcludeSamples) > 0 || s.SamplePattern != "" }

// Check reports the first option whose value makes no sense.
func (s Source) Check() error {
	_, err := s.delimiter()
	if err != nil {
		return err
	}
	if s.Decimal != "" && s.Decimal != "." && s.Decimal != "," {
		return fmt.Errorf("`decimal` must be \".\" or \",\", not %q", s.Decimal)
	}
	if s.Skip != nil && *s.Skip < 0 {
		return fmt.Errorf("`skip` must be 0 or more, not %d", *s.Skip)
	}
	if s.Names != "" && s.Header != nil && !*s.Header {
		return errors.New("`names` says that the table has a header; remove it, or `header: false`")
	}
	if s.SamplePattern != "" && !strings.Contains(s.SamplePattern, "*") {
		return fmt.Errorf("`sample_pattern` needs a *, which stands for the id, as in \"Intensity *\"; it is %q", s.SamplePattern)
	}
	if _, err = s.encoding(); err != nil {
		return err
	}
	return s.checkLayout()
}

func (s Source) checkLayout() error {
	switch {
	case s.Long != nil && s.Triangle != "":
		return errors.New("`long` and `triangle` exclude each other")
	case s.Transpose && (s.Long != nil || s.Triangle != "" || s.MoreID != nil):
		return errors.New("`transpose` does not go with `long`, `triangle` or a list under `id`; remove it")
	case s.Long == nil:
		return nil
	case s.DeclinesID():
		return errors.New("a long table needs ids, to tell which rows belong to one sample; set `id` to their column")
	case Fold(s.Long.Feature) == Fold(s.Long.Value):
		return errors.New("`long` needs two different columns")
	}
	return nil
}

var delimiterNames = map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' '}

// delimiter returns the stated delimiter, or 0.
func (s Source) delimiter() (byte, error) {
	if s.Delimiter == "" {
		return 0, nil
	}
	if named, ok := delimiterNames[strings.ToLower(s.Delimiter)]; ok {
		return named, nil
	}
	if len(s.Delimiter) > 1 || s.Delimiter[0] >= utf8.RuneSelf || strings.ContainsAny(s.Delimiter, "\x00\"\r\n.+-0123456789") {
		return 0, fmt.Errorf("`delimiter` must be comma, semicolon, tab, space or one character such as \"|\", not %q", s.Delimiter)
	}
	return s.Delimiter[0], nil
}

func (s Source) encoding() (encoding.Encoding, error) {
	name := cmp.Or(s.Encoding, "utf-8")
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("unknown `encoding` %q; common ones are utf-8, windows-1252, macintosh, utf-16le and shift_jis", name)
	}
	if found == unicode.UTF8 {
		return encoding.Nop, nil // Its decoder would hide invalid bytes.
	}
	return found, nil
}
