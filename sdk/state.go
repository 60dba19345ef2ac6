package sdk

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/fxamacker/cbor/v2"
)

const stateVersion = 1

// stateEnvelope is the stored form of a model's state.
type stateEnvelope struct {
	_        struct{} `cbor:",toarray"`
	Version  int
	Checksum uint32
	Body     []byte
}

// MarshalState encodes the exported fields of v as CBOR, with a version and a
// checksum, for a model's MarshalBinary. Equal values give equal bytes. Fields
// may hold *mat.Dense matrices, but v itself must not have a MarshalBinary
// that calls this function.
func MarshalState(v any) ([]byte, error) {
	mode, err := cbor.CoreDetEncOptions().EncMode()
	if err != nil {
		return nil, err
	}
	body, err := mode.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("saving the model: %w", err)
	}
	return mode.Marshal(stateEnvelope{Version: stateVersion, Checksum: crc32.ChecksumIEEE(body), Body: body})
}

// UnmarshalState decodes what [MarshalState] returned into the pointer v.
// Damaged bytes give an error. The caller should still check that the parts
// of v fit together.
func UnmarshalState(data []byte, v any) (err error) {
	// gonum panics on a matrix header whose size overflows.
	defer func() {
		if cause := recover(); cause != nil {
			err = damagedState(fmt.Errorf("%v", cause))
		}
	}()
	// The decoder checks each length against the bytes present before it
	// allocates, so lists need no limit of their own.
	mode, err := cbor.DecOptions{
		MaxArrayElements:  math.MaxInt32,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		UTF8:              cbor.UTF8DecodeInvalid, // Go strings are written as they are
	}.DecMode()
	if err != nil {
		return err
	}
	var envelope stateEnvelope
	if err := mode.Unmarshal(data, &envelope); err != nil {
		return damagedState(err)
	}
	if envelope.Version != stateVersion {
		return fmt.Errorf("the model's state has version %d, but this build reads version %d; fit the model again",
			envelope.Version, stateVersion)
	}
	if crc32.ChecksumIEEE(envelope.Body) != envelope.Checksum {
		return damagedState(errors.New("its checksum does not match"))
	}
	if err := mode.Unmarshal(envelope.Body, v); err != nil {
		return damagedState(err)
	}
	return nil
}

func damagedState(cause error) error {
	return fmt.Errorf("the model's state is damaged (%w); restore the file or fit the model again", cause)
}
