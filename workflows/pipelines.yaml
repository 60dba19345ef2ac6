# Which recipe and which estimator? Every choice inside the search is covered by its p-value.
# The ranking then scores that search, and simpler rivals, on the same test rows.
version: 1

data:
  planted:
    views:
      a: data/planted-sparse/a.csv
      b: data/planted-sparse/b.csv

steps:
  clean:
    type: preprocess
    ops: [standardize]

  reduced:
    type: preprocess
    input: clean
    ops: [pca: 10]

  tuned:
    type: search
    input: reduced
    params: {latent_dimensions: 2}
    param_grid:
      estimator: [CCA, PLS]
      pca.components: [2, 5, 20]

  rival:   # makes the steps rival-CCA, rival-PLS and rival-SAR
    type: fit
    input: clean
    params: {latent_dimensions: 2}
    matrix: {estimator: [CCA, PLS, SAR]}

  significance:
    type: permtest
    input: tuned
    n_permutations: 39

  ranking:
    type: compare
    input: [tuned, rival]

  summary:
    type: report
