package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireOnlyFile(t *testing.T, path, want string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(content))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestFailedWriteLeavesOnlyTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, WriteBytes(path, Options{Sync: true}, []byte("old")))
	err := Write(path, Options{}, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	})
	require.ErrorIs(t, err, io.ErrShortWrite)
	requireOnlyFile(t, path, "old")
}

func TestWritersDoNotShareATemporaryFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Write(path, Options{}, func(w io.Writer) error {
		_, _ = io.WriteString(w, "slow")
		return WriteBytes(path, Options{}, []byte("quick"))
	}))
	requireOnlyFile(t, path, "slow")
}

func TestFixedNameInARootReplacesLeftovers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "root")
	require.NoError(t, os.Mkdir(dir, 0o700))
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, root.WriteFile(".part", []byte("left by a killed writer"), 0o600))
	options := Options{Root: root, TempDir: ".", TempName: ".part"}
	require.NoError(t, WriteBytes("file", options, []byte("new")))
	require.Error(t, WriteBytes("../outside", options, nil))
	requireOnlyFile(t, filepath.Join(dir, "file"), "new")
}
