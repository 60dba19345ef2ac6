# Two views that share one factor, and a group that follows it.
set.seed(1)
ids <- sprintf("%03d", 1:40)
shared <- rnorm(40)

noisy_view <- function(features) {
  noise <- matrix(rnorm(40 * length(features)), 40)
  structure(shared + noise, dimnames = list(ids, features))
}

gene <- noisy_view(c("g1", "g2", "g3"))
lipid <- noisy_view(c("l1", "l2"))
design <- data.frame(group = ifelse(shared > 0, "01", "02"), row.names = ids)

# The step "copy" exports the views as the program read them.
flow_of <- function(views, samples = NULL, ...) {
  list(
    version = 1,
    data = list(study = list(views = views, samples = samples)),
    steps = list(
      copy = list(type = "preprocess", ops = "drop_constant", export = TRUE),
      model = list(type = "fit", input = "copy", estimator = "rCCA", ...)
    )
  )
}

run <- function(flow, ...) {
  ccaflow_run(flow, ..., no_cache = TRUE, quiet = TRUE)
}

as_received <- function(table, other = lipid) {
  study <- run(flow_of(list(gene = table, lipid = other)))
  as.matrix(ccaflow_table(study$copy, "gene"))
}

temporary_copies <- function() {
  list.files(tempdir(), "^ccaflow-")
}
