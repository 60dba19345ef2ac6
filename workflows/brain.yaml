# Cortical thickness against behaviour, in families that were seen at four sites.
# The data are simulated, and docs/guides/brain.md explains each choice.
version: 1

data:
  study:
    views:
      thickness: [data/brain/left.csv, data/brain/right.csv]
      behaviour: {path: data/brain/behaviour.csv, missing: [-999]}
    samples: data/brain/design.csv
    blocks: family
    exchange: both

steps:
  clean:
    type: preprocess
    ops:
      - impute
      - regress_out: {columns: [age, sex, site], categorical: [site], squares: [age]}
      - standardize
  model:
    type: search
    input: clean
    estimator: rCCA
    params: {latent_dimensions: 2}
    param_grid: {c: [0.1, 0.5, 0.9, 1]}
    scoring: first_correlation
    outer_cv: 5
  significance: {type: permtest, input: model, n_permutations: 199}
  stability: {type: bootstrap, input: model, n_resamples: 200}
  summary: {type: report, associate: [education]}
