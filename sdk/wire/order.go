package wire

import (
	"encoding/binary"
	"fmt"
)

// EncodeOrder encodes nil or a permutation of the given number of rows.
func EncodeOrder(order []int, rows int) ([]byte, error) {
	if order == nil {
		return nil, nil
	}
	if len(order) != rows {
		return nil, fmt.Errorf("the order has %d entries for %d rows", len(order), rows)
	}
	data, seen := make([]byte, 4*rows), make([]bool, rows)
	for i, row := range order {
		if row < 0 || row >= rows || seen[row] {
			return nil, fmt.Errorf("the order is no permutation: entry %d is %d", i, row)
		}
		seen[row] = true
		binary.LittleEndian.PutUint32(data[4*i:], uint32(row))
	}
	return data, nil
}

// DecodeOrder is the inverse of [EncodeOrder].
func DecodeOrder(data []byte) []int {
	if len(data) == 0 {
		return nil
	}
	order := make([]int, len(data)/4)
	for i := range order {
		order[i] = int(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return order
}
