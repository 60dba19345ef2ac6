package sdk

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"gonum.org/v1/gonum/mat"
)

type savedThing struct {
	Numbers []float64
	Matrix  *mat.Dense
	Labels  map[string]int
}

func mustMarshalState(t *testing.T, v any) []byte {
	t.Helper()
	data, err := MarshalState(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestStateRoundTripsAMillionFeaturesInTheSameBytes(t *testing.T) {
	want := savedThing{
		Numbers: make([]float64, 1e6),
		Matrix:  mat.NewDense(2, 2, []float64{0.1, 2, 3, 1e-300}),
		Labels:  map[string]int{"a": 1, "b": 2, "c": 3, "d": 4, "not UTF-8 \xb5": 5},
	}
	want.Numbers[999_999] = 0.1
	data := mustMarshalState(t, want)
	var got savedThing
	if err := UnmarshalState(data, &got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Numbers, want.Numbers) || !mat.Equal(got.Matrix, want.Matrix) {
		t.Error("the numbers changed")
	}
	if !bytes.Equal(mustMarshalState(t, got), data) {
		t.Error("equal values gave different bytes")
	}
}

func TestStateRefusesEveryFlippedBitAndTruncation(t *testing.T) {
	data := mustMarshalState(t, savedThing{Numbers: []float64{0.1}, Matrix: mat.NewDense(1, 2, []float64{1, 2})})
	for at := range data {
		if UnmarshalState(data[:at], new(savedThing)) == nil {
			t.Errorf("accepted the first %d bytes", at)
		}
		for bit := range 8 {
			damaged := slices.Clone(data)
			damaged[at] ^= 1 << bit
			if UnmarshalState(damaged, new(savedThing)) == nil {
				t.Errorf("accepted byte %d with bit %d flipped", at, bit)
			}
		}
	}
}

func TestStateNamesAnotherVersion(t *testing.T) {
	data, err := cbor.Marshal(stateEnvelope{Version: 7})
	if err != nil {
		t.Fatal(err)
	}
	if err := UnmarshalState(data, new(savedThing)); err == nil || !strings.Contains(err.Error(), "version 7") {
		t.Errorf("got %v", err)
	}
}

// matrixClaiming is a saved matrix of four numbers whose header gives another shape.
func matrixClaiming(t *testing.T, rows, cols uint64) []byte {
	t.Helper()
	data, err := mat.NewDense(2, 2, nil).MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	binary.LittleEndian.PutUint64(data[8:], rows)
	binary.LittleEndian.PutUint64(data[16:], cols)
	return data
}

func TestStateChecksAMatrixHeaderAgainstItsData(t *testing.T) {
	for rows, valid := range map[uint64]bool{4: true, 1 << 40: false, 1<<61 + 4: false} {
		data := mustMarshalState(t, map[string][]byte{"Matrix": matrixClaiming(t, rows, 1)})
		if err := UnmarshalState(data, new(savedThing)); (err == nil) != valid {
			t.Errorf("%d rows: got %v", rows, err)
		}
	}
}

func TestStateIsThePlainEncodingOfItsEnvelope(t *testing.T) {
	// The lengths straddle each width of a CBOR head.
	for _, length := range []int{0, 22, 23, 253, 254, 65532, 65533} {
		v := strings.Repeat("x", length)
		body, _ := cbor.Marshal(v)
		want, _ := cbor.Marshal(stateEnvelope{Version: stateVersion, Checksum: crc32.ChecksumIEEE(body), Body: body})
		if !bytes.Equal(mustMarshalState(t, v), want) {
			t.Errorf("a body of %d bytes is wrapped differently", len(body))
		}
	}
}
