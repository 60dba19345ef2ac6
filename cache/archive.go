package cache

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	// ArchiveMagic starts every archive. Its version and a newline follow.
	ArchiveMagic   = "ccaflow cache archive "
	archiveVersion = 1

	// An archive may unpack to slack plus so many times its size.
	archiveRatio, archiveSlack = 200, 64 << 20
	largestValue               = 4 << 30
)

var errArchiveDamaged = errors.New("the archive is damaged or cut short, so nothing was imported; export it again")

// Keys lists all entries.
func (c *Cache) Keys() (keys []Key, err error) {
	err = c.store.alone(func() error {
		items, _, err := c.store.survey(false)
		for _, it := range items {
			keys = append(keys, it.key)
		}
		return err
	})
	return keys, err
}

// Export writes those of the keys that the cache has, and counts them. The same entries give the same bytes.
func (c *Cache) Export(w io.Writer, keys []Key) (count int, err error) {
	if _, err := fmt.Fprintf(w, "%s%d\n", ArchiveMagic, archiveVersion); err != nil {
		return 0, err
	}
	packed := gzip.NewWriter(w)
	keys = slices.Compact(slices.SortedFunc(slices.Values(keys), func(a, b Key) int { return bytes.Compare(a[:], b[:]) }))
	for _, key := range keys {
		if value := c.store.load([]Key{key})[0]; value != nil {
			// Close reports any failure to write.
			_, _ = packed.Write(slices.Concat(key[:], binary.BigEndian.AppendUint64(nil, uint64(len(value))), Seal(key, value)))
			_, _ = packed.Write(value)
			count++
		}
	}
	return count, packed.Close()
}

// Seal is the checksum that binds a value to its key outside a cache.
func Seal(key Key, value []byte) []byte { return checksum(key, value) }

// Import verifies a whole archive of the given size, and only then adds the
// entries that the cache lacks. It counts those.
func (c *Cache) Import(archive io.ReaderAt, size int64) (count int, err error) {
	limit := min(c.maxSize, archiveSlack+archiveRatio*size)
	if err := readArchive(io.NewSectionReader(archive, 0, size), limit, nil); err != nil {
		return 0, err
	}
	err = readArchive(io.NewSectionReader(archive, 0, size), limit, func(key Key, value []byte) error {
		if c.store.load([]Key{key})[0] != nil {
			return nil
		}
		count++
		return c.Put(key, value)
	})
	return count, errors.Join(err, c.Flush())
}

// readArchive holds no value in memory if there is nothing to take it.
func readArchive(r io.Reader, limit int64, take func(Key, []byte) error) error {
	buffered := bufio.NewReader(r)
	line, _ := buffered.ReadSlice('\n')
	if version, ok := strings.CutPrefix(strings.TrimSpace(string(line)), ArchiveMagic); !ok {
		return errors.New("this is not a cache archive; make one with ccaflow cache export")
	} else if version != fmt.Sprint(archiveVersion) {
		return fmt.Errorf("the archive has format %.10q, and this ccaflow reads format %d; use a newer ccaflow", version, archiveVersion)
	}
	packed, err := gzip.NewReader(buffered)
	if err != nil {
		return errArchiveDamaged
	}
	head := make([]byte, len(Key{})+8+checksumSize)
	for left := uint64(limit); ; {
		if _, err := io.ReadFull(packed, head); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errArchiveDamaged
		}
		key, length := Key(head), binary.BigEndian.Uint64(head[len(Key{}):])
		if length > largestValue || length+entryOverhead > left {
			return fmt.Errorf("the archive is damaged, or unpacks to more than its limit of %s; nothing was imported", humanize.IBytes(uint64(limit)))
		}
		left -= length + entryOverhead
		hash, value := sha256.New(), &bytes.Buffer{}
		hash.Write(key[:])
		var to io.Writer = hash
		if take != nil {
			to = io.MultiWriter(hash, value)
		}
		if _, err := io.CopyN(to, packed, int64(length)); err != nil || !bytes.HasPrefix(hash.Sum(nil), head[len(head)-checksumSize:]) {
			return errArchiveDamaged
		}
		if take != nil {
			if err := take(key, value.Bytes()); err != nil {
				return err
			}
		}
	}
}
