package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"time"
)

const (
	// inlineLimit keeps the index small, since a merge rewrites all of it.
	inlineLimit = 16 << 10

	checksumSize = 16
	headerSize   = 1 + 8 // kind, time written

	kindInline = 'i'
	kindBlob   = 'b'
)

// record is what the index holds for a key. The zero record stands for none.
type record struct {
	kind    byte
	payload []byte // the value itself, or the digest of its blob
}

func newRecord(value []byte) record {
	if len(value) <= inlineLimit {
		return record{kindInline, value}
	}
	digest := sha256.Sum256(value)
	return record{kindBlob, digest[:]}
}

func (r record) equal(other record) bool {
	return r.kind == other.kind && bytes.Equal(r.payload, other.payload)
}

func (r record) encode(key Key, written time.Time) []byte {
	data := make([]byte, checksumSize, checksumSize+headerSize+len(r.payload))
	data = binary.BigEndian.AppendUint64(append(data, r.kind), uint64(written.Unix()))
	data = append(data, r.payload...)
	copy(data, checksum(key, data[checksumSize:]))
	return data
}

// decodeRecord returns the zero record unless data is whole and was written for key.
func decodeRecord(key Key, data []byte) record {
	if len(data) < checksumSize+headerSize || !bytes.Equal(data[:checksumSize], checksum(key, data[checksumSize:])) {
		return record{}
	}
	r := record{kind: data[checksumSize], payload: data[checksumSize+headerSize:]}
	if r.kind == kindInline || r.kind == kindBlob && len(r.payload) == sha256.Size {
		return r
	}
	return record{}
}

func checksum(key Key, body []byte) []byte {
	hash := sha256.New()
	hash.Write(key[:])
	hash.Write(body)
	return hash.Sum(nil)[:checksumSize]
}
