// Package model reads and writes model.ccaflow, which holds all that is needed
// to score new rows.
package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Model is the content of a model file. It names its estimator and never a command.
type Model struct {
	Family    string         `cbor:"family"`
	Estimator string         `cbor:"estimator"`
	Params    map[string]any `cbor:"params"`
	Views     []SavedView    `cbor:"views"`
	// Plugin identifies a third party's code as it was at the fit.
	Plugin string `cbor:"plugin,omitempty"`
	// State is what the estimator saved.
	State []byte `cbor:"state"`
	// Factored is set if the state also gives joint factors.
	Factored bool `cbor:"factored,omitempty"`
	// Outcome is nil if the model has none.
	Outcome *Outcome `cbor:"outcome"`
}

// ViewNames returns the views' names in order.
func (m *Model) ViewNames() []string {
	return lists.Map(m.Views, func(v SavedView) string { return v.Name })
}

// Outcome is a column of samples, and the readout that predicts it.
type Outcome struct {
	Name string `cbor:"name"`
	// Classes is nil for numbers and survival.
	Classes []string `cbor:"classes"`
	// Survival is nil for other outcomes. Formats 1 and 2 have none.
	Survival *readout.Survival `cbor:"survival,omitempty"`
	Readout  *readout.Readout  `cbor:"readout"`
	// Blocks names the column of samples that related the training rows, if any did and the file says so.
	Blocks string `cbor:"blocks,omitempty"`
}

// SavedView is one view's columns and learnt recipe.
type SavedView struct {
	Name     string      `cbor:"name"`
	Features []string    `cbor:"features"`
	Recipe   prep.Fitted `cbor:"recipe"`
	// Readout predicts the preprocessed view from the others. Format 1 has none.
	Readout *readout.Readout `cbor:"readout"`
	// Deviations are those of the preprocessed training rows' columns. Formats 1 and 2 have none.
	Deviations []float64 `cbor:"deviations"`
	// Used lists the preprocessed columns that have a weight, in increasing order. It is nil if all may reach a score.
	Used []int `cbor:"used,omitempty"`
}

// Needed lists the features that reach a score.
func (v SavedView) Needed() []int { return v.Recipe.Needed(len(v.Features), v.Used) }

// Spread is that of the preprocessed training rows, if the model has it.
func (v SavedView) Spread() (spread readout.Spread, known bool) {
	if v.Deviations == nil {
		return spread, false
	}
	return readout.Spread{Means: v.Readout.Means, Deviations: v.Deviations}, true
}

const (
	magic   = "ccaflow model\n"
	version = 3
	header  = len(magic) + 2
)

// Encode returns the file: the magic line, the version, the model as CBOR and
// the SHA-256 of all that.
func (m *Model) Encode() ([]byte, error) {
	file := bytes.NewBuffer(make([]byte, 0, m.storedSize()))
	file.Write(binary.BigEndian.AppendUint16([]byte(magic), version))
	if err := results.EncodeTo(file, m); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(file.Bytes())
	return append(file.Bytes(), sum[:]...), nil
}

// storedSize estimates the file's bytes. A model can be as large as its data, so its buffer should not have to grow.
func (m *Model) storedSize() int {
	const fixed, perFeature = 4096, 128
	size := fixed + len(m.State)
	for _, view := range m.Views {
		size += view.Recipe.StoredSize() + perFeature*len(view.Features)
	}
	return size
}

var errDamaged = errors.New("the model file is damaged; copy it again, or run its workflow to write it anew")

// Decode reads a model file.
func Decode(file []byte) (*Model, error) {
	if !bytes.HasPrefix(file, []byte(magic)) {
		return nil, errors.New("this is not a ccaflow model; give the model.ccaflow of a fit or search step")
	}
	end := len(file) - sha256.Size
	if end < header || sha256.Sum256(file[:end]) != [sha256.Size]byte(file[end:]) {
		return nil, errDamaged
	}
	if found := binary.BigEndian.Uint16(file[len(magic):]); found > version {
		return nil, fmt.Errorf("the model has format %d, and this ccaflow reads up to %d; use a newer ccaflow", found, version)
	}
	return decodeBody(file[header:end])
}

func decodeBody(body []byte) (m *Model, err error) {
	// gonum panics on a matrix whose size overflows.
	defer func() {
		if recover() != nil {
			m, err = nil, errDamaged
		}
	}()
	m = &Model{}
	if results.Decode(body, m) != nil || len(m.Views) == 0 || slices.ContainsFunc(m.Views, func(v SavedView) bool { return !v.Recipe.Fits(len(v.Features)) }) || !m.readoutsFit() {
		return nil, errDamaged
	}
	return m, nil
}

func (m *Model) readoutsFit() bool {
	dimensions := int(results.Number(m.Params["latent_dimensions"]))
	for _, view := range m.Views {
		if view.Readout != nil && !view.Readout.Fits(len(view.Recipe.Names(view.Features)), len(m.Views), dimensions) {
			return false
		}
		if slices.ContainsFunc(view.Used, func(j int) bool { return j < 0 || j >= len(view.Deviations) }) {
			return false
		}
		if view.Deviations != nil && (view.Readout == nil || len(view.Deviations) != len(view.Readout.Means)) {
			return false
		}
	}
	o := m.Outcome
	return o == nil || o.Readout != nil && (o.Survival == nil || o.Classes == nil) && len(o.Readout.Counts) == len(o.Classes) && o.Readout.Fits(max(1, len(o.Classes)), len(m.Views), dimensions)
}
