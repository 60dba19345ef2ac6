flow <- flow_of(list(gene = gene, lipid = lipid))
flow$steps$summary <- list(type = "report", title = "Genes & lipids")
report <- run(flow)$summary

test_that("the console gets the findings, and the viewer the page", {
  expect_output(print(report, view = FALSE), "Genes .*& lipids")
  shown <- NULL
  old <- options(viewer = function(page) shown <<- page)
  on.exit(options(old))
  print(report, view = TRUE)
  expect_identical(read_bytes(shown), report$files$report.html)
  expect_gt(length(list.files(file.path(dirname(shown), "figures"))), 0)
})

test_that("a knitted page holds the report in a frame", {
  chunk <- c("```{r, echo = FALSE}", "report", "```")
  page <- knitr::knit(text = chunk, quiet = TRUE)
  expect_match(page, "<iframe [^<>]*srcdoc=\"[^\"<>\n]+\"></iframe>")
  expect_match(page, "Genes &#38;amp; lipids", fixed = TRUE)
})

test_that("a knitted PDF holds the findings", {
  knitr::opts_knit$set(rmarkdown.pandoc.to = "latex")
  on.exit(knitr::opts_knit$set(rmarkdown.pandoc.to = NULL))
  expect_match(knitr::knit_print(report), report_summary(report), fixed = TRUE)
})
