package sniff

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// proposeSheets reads each sheet of a workbook that holds a table, for [ChooseSheets] to take one.
func (in *Proposal) proposeSheets(ctx context.Context, several *table.SheetsError) error {
	in.undecided = several
	for _, name := range several.Sheets {
		source := in.Source
		source.Sheet = name
		sheet, err := Propose(ctx, source, in.upright, in.aside...)
		if err == nil && sheet.outline.Len() > 2 {
			in.sheets = append(in.sheets, sheet)
		}
	}
	return ctx.Err()
}

// ChooseSheets settles the sheet of each workbook that has several. A view's is the only one that is mostly numbers or, among
// several such, the only one that has another file's samples. That of samples, which may be nil, must have them and be no view's.
func ChooseSheets(views []*Proposal, samples *Proposal) error {
	all := views
	if samples != nil {
		all = append(slices.Clip(views), samples)
	}
	for _, in := range all {
		if in.undecided == nil {
			continue
		}
		isLinked := func(sheet *Proposal) bool {
			return slices.ContainsFunc(all, func(other *Proposal) bool {
				return other != in && (other.undecided == nil && sheet.sharesSamples(other) || slices.ContainsFunc(other.sheets, sheet.sharesSamples))
			})
		}
		fit := slices.DeleteFunc(slices.Clone(in.sheets), func(sheet *Proposal) bool {
			return slices.ContainsFunc(all, func(other *Proposal) bool { return other.Path == in.Path && other.Sheet == sheet.Sheet })
		})
		reason := "the only table"
		if in != samples {
			fit = slices.DeleteFunc(fit, func(sheet *Proposal) bool { return !sheet.isMostlyNumbers() })
			reason = "the only table of numbers"
		}
		if len(fit) > 1 || in == samples {
			fit = slices.DeleteFunc(fit, func(sheet *Proposal) bool { return !isLinked(sheet) })
			reason += " that fits the other files"
		}
		if len(fit) != 1 {
			return in.undecided
		}
		others := slices.DeleteFunc(slices.Clone(in.undecided.Sheets), func(name string) bool { return name == fit[0].Sheet })
		*in = *fit[0]
		in.explain("sheet", fmt.Sprintf("%s; the workbook also has %s", reason, suggest.List(lists.Map(others, strconv.Quote), 8)))
	}
	return nil
}

// sharesSamples reports whether two tables may be of the same samples, whichever way they lie.
func (in *Proposal) sharesSamples(other *Proposal) bool {
	_, rows := in.firstColumn()
	_, otherRows := other.firstColumn()
	for _, ids := range [][]string{otherRows, other.outline.Names} {
		patterns, _ := findPatterns(in.outline.Names, ids, false)
		if overlap(rows, ids) || overlap(in.outline.Names, ids) || patterns != nil {
			return true
		}
	}
	patterns, _ := findPatterns(other.outline.Names, rows, false)
	return patterns != nil
}

func (in *Proposal) isMostlyNumbers() bool {
	frame := in.outline.Frame
	return frame == nil || 2*lists.Count(frame.Columns, (*table.Column).HasNumbers) > len(frame.Columns)
}
