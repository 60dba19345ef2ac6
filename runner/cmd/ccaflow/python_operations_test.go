//go:build integration

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const transformers = `import numpy as np
from ccaflow_plugin import serve
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.preprocessing import MinMaxScaler, SplineTransformer, StandardScaler

class ByBatch(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None, samples=None):
        self.means_ = {level: X[samples["batch"] == level].mean(axis=0) for level in set(samples["batch"].tolist())}
        return self

    def transform(self, X, samples=None):
        return X - np.array([self.means_[level] for level in samples["batch"].tolist()])

class Pairwise:
    takes_gaps = True

    def __init__(self, latent_dimensions=1):
        self.latent_dimensions = latent_dimensions

    def fit(self, views):
        self.means_ = [np.nanmean(x, axis=0) for x in views]
        a, b = (np.nan_to_num(x - mean) for x, mean in zip(views, self.means_))
        u, _, vt = np.linalg.svd(a.T @ b)
        self.weights_ = [u[:, : self.latent_dimensions], vt[: self.latent_dimensions].T]

    def transform(self, views):
        return [np.nan_to_num(x - mean) @ w for x, mean, w in zip(views, self.means_, self.weights_)]

serve(StandardScaler, MinMaxScaler, PCA, KNNImputer, SplineTransformer, ByBatch, Pairwise)
`

func TestIntegrationScikitLearnTransformers(t *testing.T) {
	usePython(t)
	p := newProject(t)
	p.write("lab.py", transformers)
	p.writeFactors(60)
	p.write("flow.yaml", `version: 1
plugins: {sk: {command: [python3, lab.py]}}
data:
  study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}}
  gappy: {views: {a: a.csv, b: b.csv}, join: outer}
steps:
  ours: {type: preprocess, input: study, ops: [standardize]}
  theirs: {type: preprocess, input: study, ops: [sk/StandardScaler]}
  a: {type: fit, input: ours, estimator: PLS, params: {latent_dimensions: 3}, cv: 5}
  b: {type: fit, input: theirs, estimator: PLS, params: {latent_dimensions: 3}, cv: 5}
  curved: {type: preprocess, input: study, ops: [sk/MinMaxScaler: {feature_range: [-0.5, 1]}, sk/SplineTransformer]}
  unsaved: {type: fit, input: curved, estimator: PLS, cv: 3}
  filled: {type: preprocess, input: gappy, ops: [sk/StandardScaler, sk/KNNImputer: {n_neighbors: 3}, sk/PCA: 2]}
  tuned: {type: search, input: filled, estimator: CCA, param_grid: {sk/PCA.n_components: [2, 0.9]}, cv: 3}
  unfilled: {type: fit, input: gappy, estimator: Pairwise, cv: 3}
  test: {type: permtest, input: unfilled, n_permutations: 20}
  summary: {type: report}`)
	require.NotContains(t, p.ccaflow("plugin", "test", "python3", "lab.py"), "FAIL")
	p.run("out", "--jobs", "2")
	require.InDeltaSlice(t, p.result("a").CVCorrelations, p.result("b").CVCorrelations, 1e-10)
	require.Contains(t, p.result("unsaved").Warnings[0], "sk/SplineTransformer cannot save")
	require.Contains(t, p.read("out/tuned/weights_a.csv"), "pca0")
	require.Contains(t, p.tree("out/unfilled"), "weights_a.csv")
	for _, step := range []string{"tuned", "unfilled"} {
		p.ccaflow("transform", "out/"+step+"/model.ccaflow", "--workflow", "flow.yaml", "--view", "a=a.csv", "--out", step)
		require.InDeltaSlice(t, p.column("out/"+step+"/scores_a.csv", "dim1"), p.column(step+"/scores_a.csv", "dim1"), 1e-12)
	}
}

func TestIntegrationFaultyTransformersFail(t *testing.T) {
	usePython(t)
	p := newProject(t)
	for transform, message := range map[string]string{
		"out, self.mean_ = X - self.mean_, X.mean(axis=0)": "FAIL  Centre: new rows leave no trace",
		"out = X - X.mean(axis=0)":                         "FAIL  Centre: a row comes out the same alone",
		"X -= self.mean_; out = X":                         "FAIL  Centre: as an operation: it failed on ordinary data: ValueError: output array is read-only",
	} {
		p.write("faulty.py", `from ccaflow_plugin import serve

class Centre:
    def fit(self, X, y=None):
        self.mean_ = X.mean(axis=0)

    def transform(self, X):
        `+transform+`
        return out

serve(Centre)
`)
		stdout, _, code := p.attempt("plugin", "test", "python3", "faulty.py")
		require.Equal(t, exitFailed, code)
		require.Contains(t, stdout, message)
	}
}

func TestIntegrationNewOperations(t *testing.T) {
	for language, build := range map[string]string{"python": "python3 -m unittest", "go": "export CGO_ENABLED=0 GOFLAGS=-trimpath; go test; go build -o plugin"} {
		p := newProject(t)
		p.shell("ccaflow plugin new mine --operation --lang " + language + "; cd mine; " + build + "; ccaflow run workflow.yaml")
		require.Contains(t, p.read("mine/results/workflow/summary/summary.md"), "Dimension 1 is significant")
	}
}
