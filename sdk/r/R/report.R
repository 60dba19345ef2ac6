# Shows a report in the viewer, in knitted documents and in Jupyter.

print.ccaflow_report <- function(x, ..., view = interactive()) {
  if (view) {
    # The viewer reads the page after this call, so it stays until R ends.
    page <- file.path(private_folder(), "report.html")
    write_files(x$files, dirname(page))
    getOption("viewer", utils::browseURL)(page)
  } else {
    writeLines(report_summary(x))
  }
  invisible(x)
}

write_files <- function(files, folder) {
  paths <- file.path(folder, for_system(names(files)))
  for (i in seq_along(files)) {
    dir.create(dirname(paths[i]), showWarnings = FALSE, recursive = TRUE)
    writeBin(files[[i]], paths[i])
  }
}

report_summary <- function(report) {
  bytes_to_text(report$files[["summary.md"]])
}

# A frame keeps the report's styles apart from the notebook's. It stands on one
# line, so that Markdown leaves it alone.
report_frame <- function(obj, ...) {
  page <- bytes_to_text(obj$files[["report.html"]])
  # Without a base, a link to a section would load the notebook into the frame.
  based <- "<head><base href=\"about:srcdoc\">"
  page <- sub("<head>", based, page, fixed = TRUE)
  # The ampersand goes first, since the others bring new ones.
  for (mark in c("&", "\"", "<", ">", "\n")) {
    entity <- paste0("&#", utf8ToInt(mark), ";")
    page <- gsub(mark, entity, page, fixed = TRUE)
  }
  paste0(
    "<iframe title=\"ccaflow report\" ",
    "style=\"width: 100%; height: 800px; border: 0\" ",
    "srcdoc=\"", page, "\"></iframe>"
  )
}

# PDF, Word and plain Markdown cannot hold a frame, and get the findings.
knit_report <- function(x, ...) {
  framed <- is.null(knitr::pandoc_to()) ||
    knitr::is_html_output(excludes = c("markdown", "gfm", "epub"))
  text <- if (framed) report_frame(x) else report_summary(x)
  knitr::asis_output(paste0("\n\n", text, "\n\n"))
}
