// Package host starts plugin processes and sends them work.
package host

import (
	"context"
	"errors"

	"github.com/rs/zerolog"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk"
)

// Options configure a Host.
type Options struct {
	Jobs int
	Log  zerolog.Logger
}

// Host runs plugins.
type Host struct{ opts Options }

// Matrix is a matrix that plugins can read.
type Matrix struct{ x *mat.Dense }

// New starts nothing until it is needed.
func New(opts Options) *Host { return &Host{opts} }

// Close stops the plugins.
func (h *Host) Close() error { return nil }

// Share makes a matrix available to many batches.
func (h *Host) Share(x *mat.Dense) (*Matrix, error) { return &Matrix{x}, nil }

// Release ends a Share.
func (m *Matrix) Release() {}

// Transient is a matrix that travels with its batch.
func Transient(x *mat.Dense) *Matrix { return &Matrix{x} }

// Run streams a batch's results to each, in task order.
func (h *Host) Run(ctx context.Context, batch Batch, each func(task int, result Result) error) error {
	return errors.ErrUnsupported
}

// Transform scores rows with a saved model.
func (h *Host) Transform(ctx context.Context, e *catalog.Estimator, state []byte, view int, x *mat.Dense) (scores *mat.Dense, deviation []float64, err error) {
	return nil, nil, errors.ErrUnsupported
}

// Describe asks a plugin what it serves.
func (h *Host) Describe(ctx context.Context, family *catalog.Family) (name string, specs []sdk.Spec, err error) {
	return "", nil, errors.ErrUnsupported
}
