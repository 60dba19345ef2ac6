# Applies a saved model to new samples.

ccaflow_load <- function(x) {
  if (inherits(x, "ccaflow_step")) {
    bytes <- x$files[["model.ccaflow"]]
    source <- paste0("step \"", x$name, "\"")
  } else if (is_string(x)) {
    bytes <- if (utils::file_test("-f", for_system(x))) read_bytes(x)
    source <- x
  } else {
    refuse("a model is loaded from a file's path, or from a fit or search step")
  }
  if (is.null(bytes)) {
    refuse("there is no saved model in ", source)
  }
  plugins <- if (is.list(x)) x$plugins
  model <- list(source = source, bytes = bytes, plugins = plugins)
  structure(model, class = "ccaflow_model")
}

predict.ccaflow_model <- function(object, newdata, samples = NULL,
                                  target = NULL,
                                  type = c("prediction", "scores"), ...) {
  command <- c(prediction = "predict", scores = "transform")[[match.arg(type)]]
  scratch <- new_scratch()
  on.exit(remove_scratch(scratch))
  model <- file.path(scratch$folder, "model.ccaflow")
  writeBin(object$bytes, model)
  out <- file.path(scratch$folder, "results")
  views <- view_arguments(newdata, seq_along(newdata) - 1, scratch)
  declared <- if (length(object$plugins) > 0) {
    stage_workflow(object["plugins"], scratch)
  }
  args <- c(
    command, model, paste0("--view=", views),
    samples_flag(samples, scratch),
    as_flags(list(workflow = declared$argument, target = target, out = out)),
    as_flags(list(...))
  )
  reply <- call_program(args, scratch, quiet = TRUE, input = declared$input)
  tables <- reply$tables
  read <- function(table) {
    bytes <- read_bytes(paste0(as_utf8(out), "/", table$file))
    parse_table(bytes, table$text_columns)
  }
  if (command == "transform") {
    return(lapply(with_prefix(tables, "scores_"), read))
  }
  prefix <- if (is.null(target)) "predictions" else "predicted_"
  read(with_prefix(tables, prefix)[[1]])
}

# Keeps the items whose names start so, under the rest of their names.
with_prefix <- function(x, prefix) {
  x <- x[startsWith(names(x), prefix)]
  names(x) <- substring(names(x), nchar(prefix) + 1)
  x
}

predict.ccaflow_step <- function(object, ...) {
  predict(ccaflow_load(object), ...)
}

print.ccaflow_model <- function(x, ...) {
  writeLines(paste("A ccaflow model from", x$source))
  invisible(x)
}
