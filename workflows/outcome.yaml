# Which few measurements tell malignant tumours from benign ones, and how well?
# The search tunes a signature over two views, and its outer folds give the accuracy.
# The model then classifies new patients, for whom only one view was measured.
version: 1

data:
  study:
    views:
      mean: data/wdbc-split/mean.csv
      error: data/wdbc-split/error.csv
    samples: data/wdbc-split/design.csv
  later:
    views:
      mean: data/wdbc-split/test_mean.csv
    samples: data/wdbc-split/test_design.csv

steps:
  clean:
    type: preprocess
    input: study
    ops: [log1p, standardize]

  signature:
    type: search
    input: clean
    estimator: DIABLO
    outcome: diagnosis
    params: {latent_dimensions: 2}
    param_grid: {keep: [1, 2, 4, 10]}
    sequential: true   # one dimension after another
    select: one_se     # the fewest features that do about as well as the best
    outer_cv: 5        # for an accuracy that the tuning does not flatter

  significance:
    type: permtest
    input: signature
    n_permutations: 99

  replication:
    type: evaluate
    input: signature
    data: later
    predict: [error]

  summary:
    type: report
    color_by: diagnosis
