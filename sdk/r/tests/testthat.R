library(testthat)
library(ccaflow)

test_check("ccaflow")
