# What does the average cell nucleus of a breast tumour say about how much its
# nuclei vary? 569 tumours; the data and their credit are in data/README.md.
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
    ops: [standardize]

  tuned:
    type: search
    input: clean
    estimator: rCCA
    params: {latent_dimensions: 3}
    param_grid: {c: [0, 0.001, 0.01, 0.1, 0.5]}

  model:
    type: fit
    input: tuned

  significance:
    type: permtest
    input: model

  summary:
    type: report
    input: [tuned, model, significance]
    color_by: diagnosis
    associate: [diagnosis]
