views <- list(gene = gene, lipid = lipid)

test_that("a fit has R's own canonical correlation", {
  study <- run(flow_of(views, params = list(c = 0)))
  expect_equal(study$model$result$correlations, cancor(gene, lipid)$cor[1])
  expect_output(print(study), "model (fit, ran)", fixed = TRUE)
  expect_output(print(study$model), "scores_gene")
  expect_error(ccaflow_table(study$model, "score"), "its tables are .*scores_")
})

test_that("equal data hit the cache, and progress shows", {
  cache <- tempfile()
  progress <- capture_messages(ccaflow_run(flow_of(views), cache = cache))
  expect_match(progress, "model", all = FALSE)
  frames <- lapply(views, as.data.frame)
  again <- ccaflow_run(flow_of(frames), cache = cache, quiet = TRUE)
  expect_equal(again$model$status, "cached")
  frames$gene[1, 1] <- frames$gene[1, 1] * (1 + 2^-52)
  changed <- ccaflow_run(flow_of(frames), cache = cache, quiet = TRUE)
  expect_equal(changed$model$status, "ran")
})

test_that("a matrix among the parameters is no table", {
  flow <- flow_of(views, params = list(design = 1 - diag(2)))
  flow$steps$model$estimator <- "RGCCA"
  expect_equal(run(flow)$model$result$params$design, 1 - diag(2))
})

test_that("a mistake is an error with the program's message", {
  before <- temporary_copies()
  expect_error(
    run(flow_of(views, params = list(latent_dimension = 1))),
    "^step \"model\": unknown parameter .* did you mean \"latent_dimensions\"",
    class = "ccaflow_mistake"
  )
  expect_error(run(flow_of(views), job = 2), "unknown flag: --job")
  expect_error(run("absent.yaml"), "^absent.yaml: no such file")
  expect_equal(temporary_copies(), before)
})

test_that("a failed step is an error that holds the other steps", {
  flow <- flow_of(views)
  flow$steps$bad <- list(
    type = "fit", input = "copy", estimator = "CCA",
    params = list(latent_dimensions = 3)
  )
  failure <- expect_error(run(flow), "\"bad\" failed: CCA: latent_dimensions")
  expect_s3_class(failure, "ccaflow_failure")
  expect_equal(failure$study$model$status, "ran")
})

test_that("the program's warnings are R's, from the cache too", {
  colnames(views$gene) <- c("a", "a", "b")
  cache <- tempfile()
  for (attempt in 1:2) {
    expect_warning(
      ccaflow_run(flow_of(views), cache = cache, quiet = TRUE),
      "a\\.1",
      class = "ccaflow_warning"
    )
  }
})

test_that("tables wait in a private folder, and an interrupt leaves nothing", {
  skip_on_os("windows")
  before <- temporary_copies()
  flow <- flow_of(views)
  flow$steps$test <- list(
    type = "permtest", input = "model", n_permutations = 1e6
  )
  children <- function() ps::ps_children(ps::ps_handle(), recursive = TRUE)
  started <- NULL
  mode <- NULL
  interrupt <- function(progress) {
    if (is.null(started) && startsWith(conditionMessage(progress), "model")) {
      started <<- children()
      folder <- setdiff(temporary_copies(), before)
      mode <<- file.mode(file.path(tempdir(), folder))
      tools::pskill(Sys.getpid(), tools::SIGINT)
    }
    invokeRestart("muffleMessage")
  }
  ended <- tryCatch(
    withCallingHandlers(
      ccaflow_run(flow, no_cache = TRUE, jobs = 1),
      message = interrupt
    ),
    interrupt = function(condition) "interrupted"
  )
  expect_equal(ended, "interrupted")
  expect_equal(format(mode), "700")
  expect_gt(length(started), 0)
  expect_false(any(vapply(started, ps::ps_is_running, NA)))
  expect_equal(temporary_copies(), before)
})

test_that("a saved study runs from its file with the same results", {
  study <- run(flow_of(views, design))
  path <- ccaflow_save(study, tempfile())
  expect_identical(run(path)$model$files, study$model$files)
  folder <- file.path(dirname(path), "results", "study", "model")
  loaded <- ccaflow_load(file.path(folder, "model.ccaflow"))
  expect_identical(loaded$bytes, study$model$files$model.ccaflow)
  changed <- run(path, set = "model.params.c=0.5")
  expect_error(ccaflow_save(changed, tempfile()), "ran with `set`")
})

test_that("a study is saved from another folder", {
  folder <- tempfile()
  dir.create(file.path(folder, "later"), recursive = TRUE)
  before <- setwd(folder)
  on.exit(setwd(before))
  utils::write.csv(lipid, "lipid.csv")
  study <- run(flow_of(list(gene = gene, lipid = "lipid.csv")))
  setwd("later")
  ccaflow_save(study, "paper")
  expect_true("      lipid: ../../lipid.csv" %in% readLines("paper/study.yaml"))
})
