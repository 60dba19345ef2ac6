package calibration

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// findings are what one permutation test called significant.
type findings struct {
	method string
	// furtherDimension is any dimension beyond the factors of the scenario's null.
	furtherDimension          bool
	realFeature, noiseFeature bool
}

func significant(p float64) bool { return p <= Level }

// read takes the findings from a permtest step's folder.
func (s Scenario) read(dir string) (findings, error) {
	path := filepath.Join(dir, "result.json")
	text, err := os.ReadFile(path)
	if err != nil {
		return findings{}, err
	}
	var result struct {
		Method  string    `json:"method"`
		PValues []float64 `json:"p_values"`
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return findings{}, fmt.Errorf("%s: %w", path, err)
	}
	// A null in JSON reads as 0, which no permutation test gives.
	if len(result.PValues) <= len(s.null.factors) || slices.Contains(result.PValues, 0) {
		return findings{}, fmt.Errorf("%s lacks a p-value: %v", path, result.PValues)
	}
	found := findings{
		method:           result.Method,
		furtherDimension: slices.ContainsFunc(result.PValues[len(s.null.factors):], significant),
	}
	if s.features {
		for v := range s.null.views {
			if err := found.readFeatures(filepath.Join(dir, "feature_p_values_"+viewName(v)+".csv"), s.null); err != nil {
				return findings{}, err
			}
		}
	}
	return found, nil
}

func (f *findings) readFeatures(path string, truth population) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) != 1+truth.features {
		return fmt.Errorf("%s has %d lines for %d features", path, len(rows), truth.features)
	}
	for feature, row := range rows[1:] {
		for _, cell := range row[1:] {
			p, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			f.realFeature = f.realFeature || significant(p) && truth.isReal(feature)
			f.noiseFeature = f.noiseFeature || significant(p) && !truth.isReal(feature)
		}
	}
	return nil
}
