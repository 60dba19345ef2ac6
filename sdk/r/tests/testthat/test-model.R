views <- list(gene = gene, lipid = lipid)

test_that("a model scores new samples, and predicts a view", {
  step <- run(flow_of(views))$model
  model <- ccaflow_load(step)
  scores <- predict(model, views, type = "scores")
  expect_equal(scores$lipid, ccaflow_table(step, "scores_lipid"))
  expect_equal(predict(step, list(gene), type = "scores"), scores["gene"])
  predicted <- predict(model, views["gene"], target = "lipid")
  expect_identical(dimnames(predicted), dimnames(lipid))
  expect_error(predict(model, views), "outcome", class = "ccaflow_mistake")
})

test_that("an outcome's labels stay text", {
  design$group <- factor(design$group)
  flow <- ccaflow_init(views, design, outcome = "group", quiet = TRUE)
  expect_identical(flow$data$study$samples, design)
  expect_output(print(flow), "gene: <matrix, 40 x 3>", fixed = TRUE)
  model <- run(flow, only = "model")$model
  predicted <- predict(model, views, samples = design)
  expect_identical(predicted$truth, as.character(design$group))
  expect_gt(mean(predicted$prediction == predicted$truth), 0.7)
})

test_that("only a model can be loaded", {
  expect_error(ccaflow_load(tempfile()), "no saved model")
  expect_error(ccaflow_load(run(flow_of(views))$copy), "no saved model")
})
