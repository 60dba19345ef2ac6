# Reads a table of results. The program says which columns are text, so that
# nothing is guessed from the cells.

parse_table <- function(bytes, text_columns) {
  file <- rawConnection(bytes)
  on.exit(close(file))
  header <- scan_cells(file, what = "", nlines = 1)
  columns <- scan_cells(file, what = as.list(header), multi.line = FALSE)
  is_text <- (seq_along(columns) - 1) %in% text_columns
  columns[is_text] <- lapply(columns[is_text], parse_labels)
  columns[!is_text] <- lapply(columns[!is_text], parse_numbers)
  names(columns) <- unguard(header)
  as_frame(columns)
}

scan_cells <- function(file, ...) {
  scan(
    file, ...,
    sep = ",", quote = "\"", na.strings = character(),
    encoding = "UTF-8", quiet = TRUE
  )
}

parse_labels <- function(cells) {
  cells[!nzchar(cells)] <- NA
  unguard(cells)
}

# The program puts a quote before text that a spreadsheet would run.
unguard <- function(cells) {
  sub("^'(?=\\s*[-=+@])", "", cells, perl = TRUE)
}

# Row names must be unique, so labels that repeat stay a column.
as_frame <- function(columns) {
  labels <- columns[[1]]
  if (!is.character(labels) || anyNA(labels) || anyDuplicated(labels) > 0) {
    return(list2DF(columns))
  }
  frame <- list2DF(columns[-1], nrow = length(labels))
  row.names(frame) <- labels
  frame
}
