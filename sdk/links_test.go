package sdk_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/sdk"
)

func linksOf(t *testing.T, text string) ([]float64, error) {
	t.Helper()
	var written any
	require.NoError(t, json.Unmarshal([]byte(text), &written))
	value, err := sdk.Param{Type: sdk.Links}.Check(written)
	if err != nil {
		return nil, err
	}
	links, err := sdk.LinkMatrix(value, []string{"a", "b", "c"})
	if err != nil {
		return nil, err
	}
	return links.RawMatrix().Data, nil
}

func TestLinksArePairsOrAMatrix(t *testing.T) {
	hub := []float64{0, 0, 1, 0, 0, 0.5, 1, 0.5, 0}
	for text, want := range map[string][]float64{
		`null`:                                  {0, 1, 1, 1, 0, 1, 1, 1, 0},
		`[["a", "c"], ["c", "b", 0.5]]`:         hub,
		`[[0, 0, 1], [0, 0, 0.5], [1, 0.5, 0]]`: hub,
	} {
		got, err := linksOf(t, text)
		require.NoError(t, err)
		require.Equal(t, want, got, text)
	}
}

func TestMistakenLinksAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		`0.1`:                               "must be a list of linked pairs",
		`["a", "b"]`:                        "must be a list of linked pairs",
		`[["a", "b"], [0, 1]]`:              "must be a list of linked pairs",
		`[["a"]]`:                           "two views and perhaps a weight",
		`[["a", "d"]]`:                      `unknown view "d"`,
		`[["a", "a"]]`:                      "links view a to itself",
		`[["a", "b"]]`:                      "no chain of links leads from a to c",
		`[["a", "b", 2]]`:                   "has a weight that must be",
		`[["a", "b"], ["b", "a", 0.5]]`:     "two weights",
		`[[0, 1], [1, 0]]`:                  "must have 3 rows of 3 numbers",
		`[[1, 1, 1], [1, 0, 1], [1, 1, 0]]`: "put 0 on the diagonal",
		`[[0, 1, 1], [0, 0, 1], [1, 1, 0]]`: "has 1 from a to b and 0 back",
	} {
		_, err := linksOf(t, text)
		require.ErrorContains(t, err, want, text)
	}
}
