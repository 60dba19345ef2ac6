package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// unpacked returns the file's bytes, which may be gzipped.
func (in *input) unpacked() (io.Reader, error) {
	var magic [2]byte
	_, _ = in.ReadAt(magic[:], 0) // A short file or a pipe is plain.
	if string(magic[:]) != "\x1f\x8b" {
		return in, nil
	}
	packed := bufio.NewReaderSize(in, 1<<16)
	text, err := gzip.NewReader(packed)
	if err != nil {
		return nil, in.damaged("gzip", err)
	}
	text.Multistream(false)
	return &unpacker{text: text, packed: packed, in: in}, nil
}

func openGzip(in *input, source Source) (*Grid, error) {
	text, err := in.unpacked()
	if err != nil {
		return nil, err
	}
	g, err := openText(in.name, text, source)
	if err != nil {
		return nil, err
	}
	// The trailer has the last member's size modulo 4 GiB, which serves as a hint.
	var trailer [4]byte
	if _, err := in.ReadAt(trailer[:], in.size-4); err == nil {
		g.size = int64(binary.LittleEndian.Uint32(trailer[:]))
	}
	return g, nil
}

// unpacker reads gzipped text up to the limits.
type unpacker struct {
	text   *gzip.Reader
	packed *bufio.Reader
	in     *input
	size   int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.text.Read(p)
	for errors.Is(err, io.EOF) && n == 0 {
		err = u.nextMember()
		if err != nil {
			break
		}
		n, err = u.text.Read(p)
	}
	if errors.Is(err, io.EOF) && n > 0 {
		err = nil // Only this member has ended.
	}
	u.size += int64(n)
	if tooLarge := checkDeflated(float64(u.size), float64(u.in.offset)); tooLarge != nil {
		u.in.failure = fmt.Errorf("%s: %w", u.in.name, tooLarge)
	} else if err != nil && !errors.Is(err, io.EOF) {
		u.in.failure = u.in.damaged("gzip", err)
	}
	if u.in.failure != nil {
		return 0, u.in.failure
	}
	return n, err
}

// nextMember passes over the zeros with which some archives pad a file, as gunzip does.
func (u *unpacker) nextMember() error {
	for {
		next, err := u.packed.Peek(1)
		if err != nil {
			return err
		}
		if next[0] != 0 {
			break
		}
		_, _ = u.packed.Discard(1) // The byte is in the buffer.
	}
	err := u.text.Reset(u.packed)
	u.text.Multistream(false)
	return err
}
