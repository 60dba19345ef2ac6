test_that("R's values become the workflow's", {
  expect_equal(to_json(list(a = 1, b = NULL)), '{"a": 1, "b": null}')
  expect_equal(to_json(c(gene = 0.1)), '{"gene": 0.1}')
  expect_equal(to_json(list("center", pca = 2L)), '["center", {"pca": 2}]')
  expect_equal(to_json(c(TRUE, NA)), "[true, null]")
  expect_equal(to_json(numeric()), "[]")
  expect_equal(to_json(rbind(1:2, 3:4)), "[[1, 2], [3, 4]]")
  expect_equal(to_json(factor("007")), '"007"')
  expect_equal(to_json(as.Date("2020-01-02")), '"2020-01-02"')
  expect_error(to_json(list(sum)), "cannot hold an object of class function")
})

test_that("numbers and text come back as they were", {
  numbers <- c(1 / 3, 0.1 + 0.2, 1e5, 1e-300, rnorm(1000))
  expect_identical(jsonlite::fromJSON(to_json(numbers)), numbers)
  text <- c("a\"b\\c", "line\nbreak\t", "\u00e9")
  expect_identical(jsonlite::fromJSON(to_json(text)), text)
})

test_that("options become flags", {
  options <- list(jobs = 2, no_cache = TRUE, x = FALSE, force = c("a", "b"))
  flags <- c("--jobs=2", "--no-cache", "--force=a", "--force=b")
  expect_equal(as_flags(options), flags)
  expect_error(as_flags(list(2)), "options need names")
})

test_that("a table of results keeps its labels, and has NA for its gaps", {
  text <- "id,label,x\n'=1,NA,NaN\n007,,\n\"a\nb\",01,-Inf\n"
  expected <- data.frame(
    label = c("NA", NA, "01"), x = c(NA, NA, -Inf),
    row.names = c("=1", "007", "a\nb")
  )
  expect_identical(parse_table(charToRaw(text), 0:1), expected)
  repeated <- parse_table(charToRaw("feature,x\na,1\na,2\n"), 0)
  expect_identical(repeated, data.frame(feature = "a", x = c(1, 2)))
})
