package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/bench/audit"
)

// shortAudit keeps the files of a failure beyond the test.
func shortAudit(t *testing.T, count int, with, without []string) audit.Options {
	name, value, _ := strings.Cut(raceOptions, "=")
	t.Setenv(name, value)
	return audit.Options{Program: "ccaflow", Count: count, With: with, Without: without, Keep: filepath.Join(os.TempDir(), "ccaflow-audit")}
}

// A small make audit. So few studies would often lack the mixtures that leak most easily, so some are made to have them.
func TestAuditFindsNoLeak(t *testing.T) {
	for name, c := range map[string]struct {
		count int
		with  []string
	}{
		"any":        {8, nil},
		"labels":     {3, []string{"wide", "DIABLO"}},
		"subjects":   {2, []string{"cv-groups", "search"}},
		"new levels": {3, []string{"new-sites", "two-classes"}},
		"signs":      {3, []string{"wide", "SpanCCA"}},
		"survival":   {3, []string{"survival", "DIABLO"}},
		"absent":     {3, []string{"absent", "search"}},
	} {
		t.Run(name, func(t *testing.T) {
			failures, err := audit.Leaks(t.Context(), shortAudit(t, c.count, c.with, nil))
			require.NoError(t, err)
			for _, failure := range failures {
				t.Error(failure)
			}
		})
	}
}

func TestAuditFindsNothingInNullWorlds(t *testing.T) {
	check := func(t *testing.T, o audit.Options) audit.Rates {
		rates, failures, err := audit.Nulls(t.Context(), o)
		require.NoError(t, err)
		for _, failure := range failures {
			t.Error(failure)
		}
		return rates
	}
	t.Run("any", func(t *testing.T) {
		rates := check(t, shortAudit(t, 20, nil, []string{"survival"}))
		rates = append(rates, check(t, shortAudit(t, 3, []string{"survival", "holdout"}, nil))...)
		rates = append(rates, check(t, shortAudit(t, 2, []string{"numeric-outcome", "holdout"}, []string{"survival"}))...)
		assert.Empty(t, rates.Unmade())
	})
	t.Run("missed visits", func(t *testing.T) {
		// These would weaken the artefact, or leave it no correlation to show in.
		without := []string{"impute-last", "factor", "unknown-age", "holdout", "groups", "wide", "new-sites", "gaps", "init", "search", "pca", "DIABLO"}
		check(t, shortAudit(t, 14, []string{"missed-visit", "age"}, without))
	})
}
