# Times the R package against its targets, and exits with 1 if it misses one.
# Usage: Rscript bench/clients.R [MEGABYTES], with the package installed.
library(ccaflow)

megabytes <- as.numeric(c(commandArgs(trailingOnly = TRUE), 500)[1])

seconds <- function(work) {
  system.time(work())[["elapsed"]]
}

judge <- function(what, value, limit, unit) {
  cat(sprintf("%-42s %5.2f %s (limit %g)\n", what, value, unit, limit))
  value < limit
}

# Each fit has new data, and so misses the cache.
small_fit <- function(cache) {
  views <- replicate(2, matrix(rnorm(200 * 20), 200), simplify = FALSE)
  flow <- list(
    version = 1,
    data = list(study = list(views = setNames(views, c("a", "b")))),
    steps = list(model = list(type = "fit", estimator = "rCCA"))
  )
  study <- ccaflow_run(flow, cache = cache, quiet = TRUE)
  ccaflow_table(study$model, "scores_a")
}

write_once <- function(numbers) {
  path <- tempfile()
  on.exit(unlink(path))
  seconds(function() writeBin(numbers, path))
}

# This is all that the package does to a table before the program starts.
hand_over <- function(table) {
  scratch <- ccaflow:::new_scratch()
  on.exit(ccaflow:::remove_scratch(scratch))
  seconds(function() ccaflow:::stage_tables(list(x = table), "views", scratch))
}

# The two take turns, so that both meet the same load.
judge_handover <- function(what, table, numbers) {
  times <- replicate(5, c(hand_over(table), write_once(numbers)))
  medians <- apply(times, 1, median)
  what <- sprintf("%s, %.2f s against %.2f s", what, medians[1], medians[2])
  judge(what, medians[1] / medians[2], 1.5, "writes")
}

cache <- tempfile()
fits <- replicate(9, seconds(function() small_fit(cache)))

rows <- 10000
numbers <- runif(rows * round(megabytes * 1e6 / 8 / rows))
table <- matrix(numbers, rows, dimnames = list(paste0("s", 1:rows), NULL))

met <- c(
  judge("rCCA of 200 x (20, 20)", median(fits), 0.3, "s"),
  judge_handover("matrix", table, numbers),
  judge_handover("data frame", as.data.frame(table), numbers)
)
quit(status = if (all(met)) 0 else 1)
