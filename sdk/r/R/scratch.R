# The private folder in which one call hands its tables to the program.

private_folder <- function() {
  folder <- tempfile("ccaflow-", tmpdir = tempdir(check = TRUE))
  dir.create(folder, mode = "0700")
  normalizePath(folder, winslash = "/")
}

# `tables` has the object behind each file, by the file's path.
new_scratch <- function() {
  list2env(list(folder = private_folder(), tables = list()))
}

remove_scratch <- function(scratch) {
  suspendInterrupts(unlink(scratch$folder, recursive = TRUE))
}

# Returns `value` with a file's path in place of each table. `keys` lead to it
# from the top of the workflow.
stage_tables <- function(value, keys, scratch) {
  if (is_table(value) && !is_parameter(keys)) {
    return(stage_table(value, keys, scratch))
  }
  if (!is.list(value)) {
    return(expand_home(value))
  }
  inner <- names_of(value)
  stage <- function(item, key) stage_tables(item, c(keys, key), scratch)
  value[] <- Map(stage, value, inner)
  value
}

# A matrix among an estimator's parameters, such as a design, is a list of rows.
is_parameter <- function(keys) {
  identical(keys[1], "steps") && keys[3] %in% c("params", "param_grid")
}

# R's users expect "~/" to work, and no shell stands before the program.
expand_home <- function(value) {
  if (is_string(value) && startsWith(value, "~/")) {
    value[] <- path.expand(for_system(value))
  }
  value
}

stage_table <- function(table, keys, scratch) {
  if (keys[length(keys)] == "path" && keys[length(keys) - 1] != "views") {
    keys <- keys[-length(keys)]
  }
  keys <- rev(keys[nzchar(keys)])
  is_samples <- keys[1] == "samples" && !identical(keys[2], "views")
  path <- free_path(keys[1], scratch)
  write_table(describe_table(table, keys[1], is_samples), path)
  scratch$tables[[path]] <- table
  path
}

# Messages show a file's name, so it follows the table's key.
free_path <- function(key, scratch) {
  stem <- gsub("[^\\p{L}\\p{N}_-]", "_", substr(key, 1, 50), perl = TRUE)
  name <- stem
  number <- 1
  repeat {
    path <- paste0(as_utf8(scratch$folder), "/", name, ".ccatable")
    if (!file.exists(for_system(path))) {
      return(path)
    }
    number <- number + 1
    name <- paste0(stem, "-", number)
  }
}

# The reverse of stage_tables.
restore_tables <- function(value, scratch) {
  if (is.list(value)) {
    value[] <- lapply(value, restore_tables, scratch)
  } else if (is_string(value) && value %in% names(scratch$tables)) {
    value <- scratch$tables[[value]]
  }
  value
}

# A command takes a path or a name as it is, and a map of keys in braces.
as_argument <- function(value, expected) {
  if (is.list(value)) {
    return(to_json(value))
  }
  if (!is_string(value)) {
    refuse(expected, ", not a vector")
  }
  as_utf8(value)
}

# Returns NAME=FILE for each view. `fallback` names those without a name.
view_arguments <- function(views, fallback, scratch) {
  if (is_table(views) || length(views) == 0) {
    refuse("views must be a list of tables, as in list(gene = x, lipid = y)")
  }
  views <- as.list(views)
  keys <- names_of(views)
  unnamed <- !nzchar(keys)
  keys[unnamed] <- fallback[unnamed]
  names(views) <- keys
  staged <- stage_tables(views, "views", scratch)
  paste0(keys, "=", vapply(staged, as_argument, "", "a view must be a table"))
}

samples_flag <- function(samples, scratch) {
  if (is.null(samples)) {
    return(NULL)
  }
  staged <- stage_tables(samples, "samples", scratch)
  expected <- "samples must be a table, such as data.frame(group = y)"
  paste0("--samples=", as_argument(staged, expected))
}
