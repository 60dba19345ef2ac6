package sdk_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/sdk"
)

func TestLimitsNameThePoorestView(t *testing.T) {
	names := []string{"a", "b"}
	limits := []sdk.Limit{sdk.FeatureLimit(3), sdk.FeatureLimit(2)}
	require.NoError(t, sdk.CheckLimits(names, limits, 2))
	require.EqualError(t, sdk.CheckLimits(names, limits, 4), "latent_dimensions is 4, but view b has 2 features; lower latent_dimensions to 2")
	require.ErrorContains(t, sdk.CheckRanks(names, []int{1, 0}, 2), "view b is constant")
}
