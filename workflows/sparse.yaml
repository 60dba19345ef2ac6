# Which few features carry the association? In these simulated views, features
# 1 to 10 do. The search tunes each view's sparsity, and the run lists what the
# winner keeps; model/selected_a.csv and selected_b.csv have the weights.
version: 1

data:
  planted:
    views:
      a: data/planted-sparse/a.csv
      b: data/planted-sparse/b.csv
    holdout: {fraction: 0.25}   # spares the test a new search in every permutation

steps:
  clean:
    type: preprocess
    ops: [standardize]

  tuned:
    type: search
    input: clean
    estimator: IPLSCCA
    params: {latent_dimensions: 2}
    param_grid:
      alpha__a: [0.01, 0.05, 0.1, 0.2, 0.4]
      alpha__b: [0.01, 0.05, 0.1, 0.2, 0.4]

  model:
    type: fit
    input: tuned

  significance:
    type: permtest
    input: model
    n_permutations: 99

  summary:
    type: report
