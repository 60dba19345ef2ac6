package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/bench/calibration"
)

// A small make calibrate, on the rows where a plain shuffle errs most.
func TestDefaultTestIsCalibratedWhereSimpleIsNot(t *testing.T) {
	scenarios, err := calibration.Scenarios("second", "poor")
	require.NoError(t, err)
	for _, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			auto, err := scenario.Measure(t.Context(), calibration.Options{Program: "ccaflow", Nulls: 25, Alternatives: 25})
			require.NoError(t, err)
			assert.False(t, auto.FalsePositives.AboveLevel(), "auto's false positives: %s", auto.FalsePositives)
			// A test that never rejects would pass the check above.
			power, _ := auto.Power.Interval()
			assert.Greater(t, power, 0.1, "auto's power: %s", auto.Power)

			simple, err := scenario.Measure(t.Context(), calibration.Options{Program: "ccaflow", Nulls: 25, Method: "simple"})
			require.NoError(t, err)
			assert.True(t, simple.FalsePositives.AboveLevel(), "simple's false positives: %s", simple.FalsePositives)
		})
	}
}
