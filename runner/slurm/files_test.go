package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/table"
)

func TestInputsAreCopiedWhereLinksFail(t *testing.T) {
	earlier := filepath.Join(t.TempDir(), "copy.csv")
	require.NoError(t, os.WriteFile(earlier, []byte("as it was"), 0o600))
	noLinks := func(string, string) error { return errors.ErrUnsupported }
	placed, err := placeInputs([]string{"gene.csv"}, map[string]string{"gene.csv": earlier}, t.TempDir(), orCopy(noLinks))
	require.NoError(t, err)
	text, err := os.ReadFile(placed["gene.csv"])
	require.NoError(t, err)
	require.Equal(t, "as it was", string(text))
}

func TestCopiesOfAFileForEachSampleMatchTheCopyOfTheirPattern(t *testing.T) {
	data, dir := t.TempDir(), t.TempDir()
	for _, name := range []string{"sub-1.csv", "sub-2.csv"} {
		require.NoError(t, os.WriteFile(filepath.Join(data, name), []byte(name), 0o600))
	}
	source := table.Source{Path: filepath.Join(data, "sub-*.csv")}
	originals := source.Files()
	placed, err := placeInputs(originals, nil, dir, copyFile)
	require.NoError(t, err)
	source.Path, err = mirror(dir, source.Path)
	require.NoError(t, err)
	require.Equal(t, []string{placed[originals[0]], placed[originals[1]]}, source.Files())
}
