package compare

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"codeberg.org/sbinet/npyio/npy"
)

// array is a NumPy file of little-endian float64 in C order.
type array struct {
	shape []int
	data  []byte
}

func parseArray(content []byte) (_ array, err error) {
	defer func() {
		if recover() != nil { // npyio panics on some damaged headers.
			err = errors.New("its header is damaged")
		}
	}()
	in := bytes.NewBuffer(content)
	reader, err := npy.NewReader(in)
	if err != nil {
		return array{}, err
	}
	header, size := reader.Header.Descr, 8.0
	for _, length := range header.Shape {
		size *= float64(max(length, 0))
	}
	if header.Type != "'<f8'" || header.Fortran || size != float64(in.Len()) {
		return array{}, errors.New("it is no whole array of float64 in C order")
	}
	return array{header.Shape, in.Bytes()}, nil
}

func (a array) at(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(a.data[8*i:]))
}

func (a array) place(i int) string {
	index := make([]int, len(a.shape))
	for axis, length := range slices.Backward(a.shape) {
		index[axis], i = i%length, i/length
	}
	return fmt.Sprint("index ", index)
}

func (p *pair) array() error {
	both, err := readBoth(p, parseArray)
	if err != nil {
		return err
	}
	a, b := both[0], both[1]
	if !slices.Equal(a.shape, b.shape) {
		p.changed(func() string { return fmt.Sprintf("shape: %v -> %v", a.shape, b.shape) })
		return nil
	}
	for i := range len(a.data) / 8 {
		p.number(a.at(i), b.at(i), 1, func() string { return a.place(i) })
	}
	return nil
}
