package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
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
