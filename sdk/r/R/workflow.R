# Drafts, prints and saves workflows.

ccaflow_init <- function(views, samples = NULL, outcome = NULL, quiet = FALSE) {
  scratch <- new_scratch()
  on.exit(remove_scratch(scratch))
  args <- c(
    "init",
    view_arguments(views, paste0("view", seq_along(views)), scratch),
    samples_flag(samples, scratch),
    outcome_flag(outcome)
  )
  reply <- call_program(args, scratch, quiet, simplify = FALSE)
  if (!quiet) {
    show_draft(reply$text, scratch)
  }
  structure(restore_tables(reply$workflow, scratch), class = "ccaflow_workflow")
}

outcome_flag <- function(outcome) {
  if (is.null(outcome)) {
    return(NULL)
  }
  expected <- "outcome must name a column of samples, or be a list of keys"
  paste0("--outcome=", as_argument(outcome, expected))
}

# The opening comment, on where to save the draft, is for the command line.
show_draft <- function(text, scratch) {
  text <- sub("^(#.*\n)+", "", text, perl = TRUE)
  text <- gsub(paste0(scratch$folder, "/"), "", text, fixed = TRUE)
  message(text, appendLF = FALSE)
}

ccaflow_save <- function(x, folder, ...) {
  if (!is_string(folder)) {
    refuse("folder must be a path")
  }
  flow <- if (inherits(x, "ccaflow_study")) workflow_of(x) else x
  scratch <- new_scratch()
  on.exit(remove_scratch(scratch))
  staged <- stage_workflow(flow, scratch)
  args <- c("save", staged$argument, absolute(folder), as_flags(list(...)))
  # A study's paths start where it ran, wherever the user has moved since.
  reply <- call_program(
    args, scratch,
    quiet = TRUE, input = staged$input, wd = attr(x, "folder")
  )
  invisible(reply$workflow)
}

# normalizePath leaves a path relative if it does not exist yet.
absolute <- function(path) {
  path <- expand_home(path)
  if (grepl("^([/\\\\]|[A-Za-z]:)", path)) {
    return(path)
  }
  paste0(as_utf8(getwd()), "/", as_utf8(path))
}

workflow_of <- function(study) {
  if (length(attr(study, "set")) > 0) {
    refuse(
      "this study ran with `set`; ",
      "put those values into the workflow, and run it again"
    )
  }
  attr(study, "workflow")
}

# Returns the argument that names the workflow, and the text to go with it.
stage_workflow <- function(flow, scratch) {
  if (is_string(flow)) {
    return(list(argument = expand_home(flow)))
  }
  if (!is.list(flow) || is_table(flow)) {
    refuse("a workflow must be a list, as from ccaflow_init, or a file's path")
  }
  staged <- stage_tables(unclass(flow), character(), scratch)
  list(argument = "-", input = to_json(staged))
}

print.ccaflow_workflow <- function(x, ...) {
  writeLines(outline(unclass(x)))
  invisible(x)
}

# Lines in the manner of YAML, with a table's size in place of its cells.
outline <- function(x) {
  keys <- names_of(x)
  keys <- ifelse(nzchar(keys), paste0(keys, ":"), "-")
  unlist(Map(outline_item, keys, x), use.names = FALSE)
}

outline_item <- function(key, value) {
  if (is_table(value)) {
    size <- paste(dim(value), collapse = " x ")
    return(paste0(key, " <", class(value)[1], ", ", size, ">"))
  }
  if (is.list(value) && !all(vapply(value, is_plain, NA))) {
    return(c(key, paste0("  ", outline(value))))
  }
  paste(key, to_json(value))
}

is_plain <- function(x) {
  !is.list(x) && !is_table(x)
}
