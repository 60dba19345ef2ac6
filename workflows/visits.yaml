# Counts of gut bacteria against metabolites, in infants who gave several samples each.
# The data are simulated, and docs/guides/visits.md explains each choice.
version: 1

data:
  study:
    views:
      genera: data/visits/genera.csv
      metabolites: {path: data/visits/metabolites.csv, missing: ["<LOD"]}
    samples: data/visits/design.csv
    blocks: infant

steps:
  clean:
    type: preprocess
    ops:
      - drop_rare: {min_prevalence: 0.3, views: [genera]}
      - clr: {pseudocount: 1, views: [genera]}
      - drop_missing: {views: [metabolites]}
      - impute: {strategy: half_min, views: [metabolites]}
      - log1p: {views: [metabolites]}
      - center_within: infant
      - regress_out: {totals: true, views: [genera]}
      - regress_out: [months]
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
  summary: {type: report, color_by: months}
