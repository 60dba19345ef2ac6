# The association that remains once diagnosis is allowed for: tuned by halving,
# estimated by nested cross-validation, tested, and given intervals.
version: 1

data:
  tumours:
    views:
      mean: data/wdbc/mean.csv
      error: data/wdbc/error.csv
    samples: data/wdbc/design.csv

steps:
  clean:
    type: preprocess
    ops:
      - regress_out: [diagnosis]
      - standardize

  tuned:
    type: search
    input: clean
    estimator: rCCA
    params: {latent_dimensions: 2}
    method: halving-random
    param_distributions: {c: {loguniform: [0.0001, 1]}}
    cv: {folds: 5, stratify: diagnosis}
    outer_cv: 5

  significance:
    type: permtest
    input: tuned
    n_permutations: 199

  stability:
    type: bootstrap
    input: tuned
    n_resamples: 500

  summary:
    type: report
