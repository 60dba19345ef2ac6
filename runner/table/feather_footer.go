package table

import (
	"encoding/binary"
	"errors"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Slots in Arrow's File.fbs and Schema.fbs, beside those that Parquet's zones need.
const (
	arrowFooterSchema   = 6
	arrowSchemaMetadata = 8
	arrowFieldMetadata  = 16
)

// checkArrowFooter walks the schema, since the library makes room for whatever number of fields and notes that claims.
// A reference that leads nowhere panics.
func checkArrowFooter(in *input) error {
	var end [10]byte
	_, _ = in.ReadAt(end[:], in.size-int64(len(end))) // A short file has no mark.
	size := int64(binary.LittleEndian.Uint32(end[:]))
	if string(end[4:]) != "ARROW1" || size > in.size-int64(len(end)) {
		return errors.New("it does not end as one")
	}
	footer := make([]byte, size)
	if _, err := in.ReadAt(footer, in.size-int64(len(end))-size); err != nil {
		return err
	}
	// Each item takes four bytes, unless a damaged file refers to it many times.
	room := len(footer) / flatbuffers.SizeUOffsetT
	var walk func(t flatTable, fields, notes flatbuffers.VOffsetT, depth int) bool
	walk = func(t flatTable, fields, notes flatbuffers.VOffsetT, depth int) bool {
		const deepest = 64
		room -= t.count(fields) + t.count(notes)
		if room < 0 || depth > deepest {
			return false
		}
		for _, field := range t.tables(fields) {
			if !walk(field, arrowFieldChildren, arrowFieldMetadata, depth+1) {
				return false
			}
		}
		return true
	}
	root := flatTable{flatbuffers.Table{Bytes: footer, Pos: flatbuffers.GetUOffsetT(footer)}}
	if !walk(root.table(arrowFooterSchema), arrowSchemaFields, arrowSchemaMetadata, 0) {
		return errors.New("it claims more columns than it holds")
	}
	return nil
}

// count returns the length of a vector.
func (t flatTable) count(slot flatbuffers.VOffsetT) int {
	offset := flatbuffers.UOffsetT(t.Offset(slot))
	if offset == 0 {
		return 0
	}
	return t.VectorLen(offset)
}
