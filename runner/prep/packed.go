package prep

import (
	"errors"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// packed numbers are stored as one little-endian byte string, which is encoded without growing a buffer.
type packed []float64

// MarshalBinary returns the numbers' own storage.
func (p packed) MarshalBinary() ([]byte, error) { return numeric.Bytes(p), nil }

// UnmarshalBinary reverses MarshalBinary.
func (p *packed) UnmarshalBinary(data []byte) error {
	if len(data)%8 != 0 {
		return errors.New("packed numbers must have 8 bytes each")
	}
	*p = make(packed, len(data)/8)
	copy(numeric.Bytes(*p), data)
	return nil
}
