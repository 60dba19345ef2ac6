# Errors and warnings, with classes that tryCatch can tell apart.

refuse <- function(...) {
  fail(paste0(...), "ccaflow_mistake")
}

fail <- function(message, class, ...) {
  stop(errorCondition(message, ..., class = c(class, "ccaflow_error")))
}

warn <- function(messages) {
  for (message in unique(messages)) {
    warning(warningCondition(message, class = "ccaflow_warning"))
  }
}

# A position in the text that was made from a list would not help.
describe_mistake <- function(mistake) {
  file <- mistake[["file"]]
  if (is.null(file) || file == "<stdin>") {
    return(mistake$message)
  }
  place <- paste(c(file, mistake$line, mistake$column), collapse = ":")
  paste0(place, ": ", mistake$message)
}

# Returns if the program did its work, or if it can say which steps failed.
check_reply <- function(reply, status, errors) {
  if (status == 130) {
    fail("interrupted; the next run resumes from the cache", "ccaflow_stopped")
  }
  if (length(reply$mistakes) > 0) {
    lines <- vapply(reply$mistakes, describe_mistake, "")
    class <- if (status == 2) "ccaflow_mistake" else "ccaflow_failure"
    fail(paste(lines, collapse = "\n"), class, mistakes = reply$mistakes)
  }
  if (is.null(reply) || (status != 0 && length(reply$steps) == 0)) {
    lines <- c(paste("ccaflow ended with status", status), errors)
    fail(paste(lines, collapse = "\n"), "ccaflow_failure")
  }
}
