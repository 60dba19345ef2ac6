test_that("each kind of table arrives bit for bit", {
  with_ids <- data.frame(id = ids, gene, row.names = NULL)
  expect_identical(as_received(gene), gene)
  expect_identical(as_received(as.data.frame(gene)), gene)
  expect_identical(as_received(with_ids), gene)
  expect_identical(as_received(Matrix::Matrix(gene)), gene)
  expect_identical(as_received(list(path = t(gene), transpose = TRUE)), gene)
})

test_that("a table longer than one piece arrives whole", {
  wide <- noisy_view(paste0("g", 1:900))
  flow <- flow_of(list(gene = wide, lipid = lipid), params = list(c = 0.5))
  copy <- run(flow, only = "copy")$copy
  expect_identical(as.matrix(ccaflow_table(copy, "gene")), wide)
})

test_that("sparse matrices stay sparse", {
  thin <- gene * (abs(gene) > 0.5)
  sparse <- Matrix::Matrix(thin, sparse = TRUE)
  expect_equal(as_received(sparse), thin, tolerance = 0)
  triplets <- methods::as(sparse, "TsparseMatrix")
  expect_equal(as_received(triplets), thin, tolerance = 0)
  described <- describe_table(triplets, "gene", FALSE)
  expect_length(described$parts[[1]], sum(thin != 0))
})

test_that("a SummarizedExperiment is a view, and also the samples", {
  thin <- gene * (abs(gene) > 0.5)
  for (assay in list(t(thin), Matrix::Matrix(t(thin), sparse = TRUE))) {
    se <- SummarizedExperiment::SummarizedExperiment(assay, colData = design)
    expect_equal(as_received(se), thin, tolerance = 0)
  }
  for (samples in list(se, SummarizedExperiment::colData(se))) {
    flow <- flow_of(list(gene = se, lipid = lipid), samples)
    flow$data$study$where <- list(group = "01")
    expect_equal(run(flow)$model$result$n_samples, sum(shared > 0))
  }
})

test_that("integer row names are ids", {
  numbered <- data.frame(gene, row.names = 140:101)
  other <- data.frame(lipid, row.names = 101:140)
  expect_identical(as_received(numbered, other), as.matrix(numbered))
})

test_that("the row names of a subset give way to a column of ids", {
  frame <- data.frame(id = ids, gene, row.names = NULL)[40:1, ]
  expect_identical(as_received(frame), gene[40:1, ])
})

test_that("NA is a gap, among integers and logicals too", {
  frame <- data.frame(gene, whole = c(NA, 1:39), flag = c(NA, shared[-1] > 0))
  frame$g1[2] <- NA
  flow <- flow_of(list(gene = frame, lipid = lipid))
  flow$steps$copy$ops <- list(list(impute = list(strategy = "median")))
  copy <- ccaflow_table(run(flow)$copy, "gene")
  expect_equal(copy$whole, c(20, 1:39))
  expect_equal(copy$g1[2], median(frame$g1, na.rm = TRUE))
  expect_equal(copy$flag[1], as.double(median(frame$flag, na.rm = TRUE)))
})

test_that("names survive in any locale", {
  locale <- Sys.getlocale("LC_CTYPE")
  on.exit(Sys.setlocale("LC_CTYPE", locale))
  view <- "g\u00e8ne"
  unmarked <- rawToChar(charToRaw(view))
  odd <- c("\u57fa\u56e0\U1f9ec", "-log \"p\", a\\b", "NA")
  colnames(gene) <- odd
  views <- setNames(list(gene, lipid), c(unmarked, "lipid"))
  for (each in c("C", locale)) {
    Sys.setlocale("LC_CTYPE", each)
    flow <- ccaflow_init(views, quiet = TRUE)
    flow$steps[[unmarked]] <- flow$steps$model
    model <- run(flow, only = unmarked)[[unmarked]]
    weights <- ccaflow_table(model, paste0("weights_", unmarked))
    expect_identical(row.names(weights), odd)
    expect_named(predict(model, views[1], type = "scores"), view)
  }
})

test_that("what is no table of numbers and labels is refused", {
  frame <- as.data.frame(gene)
  frame$notes <- as.list(ids)
  expect_error(as_received(frame), "gene: column \"notes\" must hold one")
  expect_error(as_received(gene + 1i), "must hold numbers, not complex")
  expect_error(ccaflow_init(gene), "must be a list of tables")
  views <- list(gene = gene, lipid = lipid)
  expect_error(ccaflow_init(views, design$group), "samples must be a table")
  expect_error(ccaflow_init(views, outcome = design$group), "name a column")
})

test_that("an array has a square matrix for each sample", {
  cube <- array(rnorm(40 * 30 * 30), c(40, 30, 30), list(ids, NULL, NULL))
  cube <- cube + aperm(cube, c(1, 3, 2))
  flow <- flow_of(list(gene = list(path = cube, triangle = "upper"), l = lipid))
  copy <- ccaflow_table(run(flow, only = "copy")$copy, "gene")
  expect_identical(copy[["V29:V30"]], unname(cube[, 29, 30]))
})

test_that("logicals, dates and durations choose samples", {
  days <- 0:39
  samples <- data.frame(
    early = days < 20,
    seen = as.POSIXct("2020-01-01", tz = "UTC") + days * 86400,
    waited = as.difftime(days * 24, units = "hours"),
    row.names = ids
  )
  conditions <- list(
    list(early = TRUE),
    list(seen = as.Date("2020-01-01") + 0:19),
    list(waited = list(max = 19))
  )
  for (where in conditions) {
    flow <- flow_of(list(gene = gene, lipid = lipid), samples)
    flow$data$study$where <- where
    kept <- ccaflow_table(run(flow)$copy, "gene")
    expect_identical(row.names(kept), ids[1:20])
  }
})
