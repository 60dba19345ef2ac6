# The baseline for PMDCCA. It prints the observed correlation and the null ones as JSON.
x <- scale(as.matrix(read.csv("a.csv", header = FALSE)), scale = FALSE)
z <- scale(as.matrix(read.csv("b.csv", header = FALSE)), scale = FALSE)
fit <- function(z) {
  PMA::CCA(x, z, "standard", "standard", penaltyx = 0.3, penaltyz = 0.3, standardize = FALSE, trace = FALSE)$cors
}
set.seed(0)
null <- replicate(300, fit(z[sample(nrow(z)), ]))
cat("[", paste(c(fit(z), null), collapse = ","), "]")
