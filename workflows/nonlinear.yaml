# A linear, an additive and a tree model on the same held-out rows. The views are
# simulated: smooth1 is the square of x1 and smooth2 a cosine of x2, so no
# straight line relates them. curves/shape_x.csv has what the splines found.
version: 1

data:
  planted:
    views:
      x: data/planted-nonlinear/x.csv
      smooth: data/planted-nonlinear/smooth.csv
    holdout: {fraction: 0.33}

steps:
  line:
    type: fit
    estimator: CCA
    params: {latent_dimensions: 2}

  curves:
    type: fit
    estimator: GAMCCA
    params: {latent_dimensions: 2}

  trees:
    type: fit
    estimator: TreeCCA
    params: {latent_dimensions: 2}

  summary:
    type: report
