package slurm

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

func TestAnotherKindOfNodeRefusesItsShard(t *testing.T) {
	build, err := runner.Identity()
	require.NoError(t, err)
	t.Setenv("SLURM_ARRAY_TASK_ID", "0")
	for want, order := range map[string]*submission{
		"do not replace the program":       {Build: "other", Architecture: work.Architecture()},
		"and the submitter's a slide rule": {Build: build, Architecture: "a slide rule"},
	} {
		order.dir = t.TempDir()
		order.Shards = append(order.Shards, nil)
		require.NoError(t, save(filepath.Join(order.dir, orderFile), order))
		require.ErrorContains(t, Work(t.Context(), order.dir, "", workflow.Registry{}, nil), want)
		require.ErrorContains(t, order.tasks()[0].refused(), want)
	}
}
