package sniff

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// LeaveOutStrayRows excludes the lines above and below an upright view's samples that describe its features, such as limits of detection.
// Their label is unlike the ids, and two more signs must agree: an empty line or a stacked header sets them off, the label has no number as the ids
// have, no other file has it, or the line has no number.
func (in *Proposal) LeaveOutStrayRows(all []*Proposal) {
	const fewestRows = 6
	_, ids := in.firstColumn()
	if in.Transpose || len(ids) < fewestRows {
		return
	}
	middle := lists.Map(ids[len(ids)/3:2*len(ids)/3], func(id string) []byte { return []byte(id) })
	shapes := lists.Positions(lists.Map(middle, shapeOf))
	numbered := lists.Count(middle, hasDigit) == len(middle)
	others := slices.DeleteFunc(slices.Clone(all), func(other *Proposal) bool { return other == in || !overlap(ids, other.Samples()) })
	isStray := func(i int, setOff bool) bool {
		id := []byte(ids[i])
		if _, alike := shapes[shapeOf(id)]; alike || !table.IsWord(id) {
			return false
		}
		elsewhere := slices.ContainsFunc(others, func(other *Proposal) bool { return sharedLoosely(ids[i:i+1], other.Samples()) > 0 })
		frame := in.outline.Frame
		unknown := len(others) > 0 && !elsewhere
		setOff = setOff || unknown && in.stack != nil && i < len(ids)/3
		signs := []bool{setOff, numbered && !hasDigit(id), unknown, frame != nil && !hasNumber(frame.Columns, i)}
		return lists.Count(signs, func(sign bool) bool { return sign }) >= 2
	}
	gaps := in.outline.Gaps
	var stray []string
	for i := 0; i < len(ids)/3 && isStray(i, len(gaps) > 0 && i < gaps[0] && gaps[0] <= len(ids)/3); i++ {
		stray = append(stray, ids[i])
	}
	end := len(ids)
	for end > 2*len(ids)/3 && isStray(end-1, slices.ContainsFunc(gaps, func(gap int) bool { return gap >= 2*len(ids)/3 && gap < end })) {
		end--
	}
	in.LeaveOutSamples(append(stray, ids[end:]...), "these lines stand apart from the samples, and seem to describe the features")
}
