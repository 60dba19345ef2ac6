package results

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
)

// npyFile is a NumPy array of version 1.0 in C order. npyio cannot give a flat
// slice three dimensions, hence the header is written here.
func npyFile(name string, shape []int, data []float64) File {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%d, ", size)
	}
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%s), }", &sizes)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"

	return File{name, func(w io.Writer) error {
		_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
		for chunk := range slices.Chunk(data, 1<<13) {
			if err == nil {
				err = binary.Write(w, binary.LittleEndian, chunk)
			}
		}
		return err
	}}
}
