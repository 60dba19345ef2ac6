# Runs a workflow, and holds its results.

ccaflow_run <- function(flow, ..., quiet = FALSE) {
  options <- list(...)
  scratch <- new_scratch()
  on.exit(remove_scratch(scratch))
  if (is.list(flow) && is.null(options[["out"]])) {
    options$out <- file.path(scratch$folder, "results")
  }
  flags <- as_flags(options)
  staged <- stage_workflow(flow, scratch)
  args <- c("run", staged$argument, flags)
  reply <- call_program(args, scratch, quiet, input = staged$input)
  plugins <- if (is.list(flow)) flow[["plugins"]]
  steps <- Map(read_step, reply$steps, names(reply$steps), list(plugins))
  study <- structure(
    steps,
    workflow = flow, set = options[["set"]], folder = getwd(),
    class = "ccaflow_study"
  )
  failed <- Filter(function(step) step$status == "failed", steps)
  if (length(failed) > 0) {
    reasons <- vapply(failed, function(step) step$reason, "")
    lines <- paste0("step \"", names(failed), "\" failed: ", reasons)
    fail(paste(lines, collapse = "\n"), "ccaflow_failure", study = study)
  }
  study
}

# The files are read at once, so that a later run cannot change this study.
read_step <- function(reply, name, plugins) {
  step <- list(
    name = name,
    type = reply$type,
    status = reply$status,
    reason = reply$reason,
    key = reply$key,
    summary = as.character(reply$summary),
    warnings = as.character(reply$warnings),
    result = reply$result,
    tables = reply$tables,
    plugins = plugins,
    files = read_files(reply$folder, as.character(reply$files))
  )
  is_report <- is_done(step) && step$type == "report"
  structure(step, class = c(if (is_report) "ccaflow_report", "ccaflow_step"))
}

is_done <- function(step) {
  step$status %in% c("ran", "cached")
}

read_files <- function(folder, names) {
  paths <- paste0(folder, "/", names, recycle0 = TRUE)
  stats::setNames(lapply(paths, read_bytes), names)
}

# A step is found by its whole name, however the locale has marked the text.
`[[.ccaflow_study` <- function(x, i, ...) {
  .subset2(x, if (is.character(i)) as_utf8(i) else i)
}

`$.ccaflow_study` <- function(x, name) {
  x[[name]]
}

ccaflow_table <- function(step, name) {
  if (!inherits(step, "ccaflow_step")) {
    refuse("step must be one of a study's steps, as in study$model")
  }
  if (!is_string(name) || !as_utf8(name) %in% names(step$tables)) {
    refuse(
      "step \"", step$name, "\" has no table ", to_json(name),
      "; its tables are ", to_json(I(names_of(step$tables)))
    )
  }
  table <- step$tables[[as_utf8(name)]]
  parse_table(step$files[[table$file]], table$text_columns)
}

print.ccaflow_study <- function(x, ...) {
  for (step in x) {
    writeLines(describe_step(step))
  }
  invisible(x)
}

print.ccaflow_step <- function(x, ...) {
  writeLines(describe_step(x))
  writeLines(list_names("result:", x$result))
  writeLines(list_names("tables:", x$tables))
  invisible(x)
}

describe_step <- function(step) {
  lines <- c(
    if (is_done(step)) step$summary else step$reason,
    paste("warning:", step$warnings, recycle0 = TRUE)
  )
  c(
    paste0(step$name, " (", step$type, ", ", step$status, ")"),
    paste0("  ", lines, recycle0 = TRUE)
  )
}

list_names <- function(label, x) {
  if (length(x) == 0) {
    return(character())
  }
  strwrap(paste(label, toString(names(x))), indent = 2, exdent = 4)
}
