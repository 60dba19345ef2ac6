# A signature of three subtypes from three omics views, which some tumours lack.
# The data are simulated, and docs/guides/omics.md explains each choice.
version: 1

data:
  study:
    views:
      rna: {path: data/omics/rna.csv, transpose: true}
      methylation: data/omics/methylation.csv
      protein: data/omics/protein.csv
    samples: data/omics/design.csv
    join: outer

steps:
  clean:
    type: preprocess
    ops: [drop_missing, impute, standardize]
  signature:
    type: search
    input: clean
    estimator: DIABLO
    outcome: subtype
    params: {latent_dimensions: 2}
    param_grid: {keep: [2, 5, 10, 25]}
    select: one_se
    outer_cv: 5
  significance: {type: permtest, input: signature, n_permutations: 99}
  stability: {type: bootstrap, input: signature, n_resamples: 200}
  summary: {type: report}
