# A cohort in which about half of the patients have all three views.
# Every patient is used with the views that were measured, and gets a diagnosis from those.
version: 1

data:
  study:
    views:
      mean: data/wdbc-absent/mean.csv
      error: data/wdbc-absent/error.csv
      worst: data/wdbc-absent/worst.csv
    samples: data/wdbc/design.csv
    join: outer   # inner would keep only the complete patients

steps:
  clean:
    type: preprocess
    ops: [log1p, standardize]   # learnt, for each view, on the patients that have it

  model:
    type: fit
    input: clean
    estimator: MCCA
    params: {latent_dimensions: 2, c: 0.1}
    outcome: diagnosis
    cv: 5

  significance:
    type: permtest
    input: model
    n_permutations: 199

  summary:
    type: report
    color_by: diagnosis
