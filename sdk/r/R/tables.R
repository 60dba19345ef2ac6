# Describes R's kinds of table in the terms of a .ccatable file: a header, and
# the vectors whose numbers follow it.

is_table <- function(x) {
  kinds <- c("data.frame", "DataFrame", "Matrix", "SummarizedExperiment")
  length(dim(x)) > 1 && (is.array(x) || inherits(x, kinds))
}

describe_table <- function(x, name, is_samples) {
  if (inherits(x, "SummarizedExperiment")) {
    if (!is_samples) {
      return(describe_matrix(SummarizedExperiment::assay(x), name, TRUE))
    }
    x <- SummarizedExperiment::colData(x)
  }
  if (inherits(x, "DataFrame")) {
    x <- methods::as(x, "data.frame")
  }
  if (is.matrix(x) && is.character(x)) {
    x <- as.data.frame(x)
  }
  if (is.data.frame(x)) {
    return(describe_frame(x, name))
  }
  describe_matrix(x, name, FALSE)
}

# With `turned`, samples are in columns. The same bytes then stand for the
# other layout, so nothing is transposed.
describe_matrix <- function(x, name, turned) {
  sparse <- inherits(x, "sparseMatrix")
  if (!sparse && !is.array(x)) {
    x <- as.matrix(x)
  }
  if (!sparse && !is.numeric(x) && !is.logical(x)) {
    refuse(name, ": an array must hold numbers, not ", typeof(x))
  }
  axes <- if (turned) rev(seq_along(dim(x))) else seq_along(dim(x))
  layout <- paste0(if (sparse) "sparse_", if (turned) "rows" else "columns")
  header <- list(shape = dim(x)[axes], type = "f8", layout = layout)
  header$ids <- listed(dimnames(x)[[axes[1]]])
  header$names <- listed(dimnames(x)[[axes[2]]])
  if (!sparse) {
    return(list(header = header, parts = list(x)))
  }
  x <- methods::as(x, "CsparseMatrix")
  x <- methods::as(x, "generalMatrix")
  x <- methods::as(x, "dMatrix")
  list(header = header, pointers = x@p, indices = x@i, parts = list(x@x))
}

describe_frame <- function(x, name) {
  columns <- lapply(as.list(x), in_days)
  odd <- !vapply(columns, is.atomic, NA) | lengths(columns) != nrow(x)
  if (any(odd)) {
    refuse(
      name, ": column \"", names(x)[odd][1],
      "\" must hold one number or label for each row"
    )
  }
  numeric <- vapply(columns, holds_numbers, NA, USE.NAMES = FALSE)
  header <- list(
    shape = c(nrow(x), sum(numeric)), type = "f8", layout = "columns",
    names = I(names_of(x))
  )
  header$text <- lapply(which(!numeric), function(at) {
    column <- columns[[at]]
    list(at = at - 1, factor = is.factor(column), values = listed(column))
  })
  # The count is negative if R made the row names itself.
  if (.row_names_info(x) > 0) {
    header$ids <- listed(row.names(x))
    header$numbered <- is.integer(attr(x, "row.names"))
  }
  list(header = header, parts = columns[numeric])
}

# R picks a difference's unit by its size, so two tables could differ in it.
in_days <- function(column) {
  if (!inherits(column, "difftime")) {
    return(column)
  }
  as.double(column, units = "days")
}

holds_numbers <- function(column) {
  is.numeric(column) || is.logical(column)
}

# Labels that stay a list in JSON even if there is only one.
listed <- function(x) {
  if (is.null(x)) NULL else I(as_labels(x))
}
