# Prints the seconds that PMA takes for one permutation of the default test: a fit to each of five folds, for each
# penalty among the arguments. It stops at PMA's own tolerance, or else after as many sweeps as ccaflow allows.
suppressMessages(library(PMA))
read <- function(name) as.matrix(read.csv(name, header = FALSE))
x <- read("a.csv")
z <- read("b.csv")
set.seed(0)
fold <- sample(rep_len(1:5, nrow(x)))
permutation <- function() {
  shuffled <- z[sample(nrow(z)), ]
  for (f in 1:5) for (tau in as.numeric(commandArgs(TRUE))) {
    CCA(x[fold != f, ], shuffled[fold != f, ], penaltyx = tau, penaltyz = tau, niter = 500, trace = FALSE)
  }
}
rounds <- if (ncol(x) > 1000) 1 else 3
cat(system.time(for (round in seq_len(rounds)) permutation())[["elapsed"]] / rounds)
