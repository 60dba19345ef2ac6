# Writes R values as JSON. jsonlite alone would round numbers or pad them, and
# would drop the names of a vector.

to_json <- function(x) {
  if (is.null(x)) {
    return("null")
  }
  if (is.matrix(x)) {
    rows <- lapply(seq_len(nrow(x)), function(i) I(unname(x[i, ])))
    return(to_json(rows))
  }
  items <- if (is.list(x)) vapply(x, to_json, "") else json_scalars(x)
  listed <- is.list(x) || length(x) != 1 || inherits(x, "AsIs")
  if (!listed && is.null(names(x))) {
    return(items)
  }
  json_collection(items, names(x))
}

# As in YAML's [standardize, pca: 10], a named item among unnamed ones is a map
# of one key.
json_collection <- function(items, keys) {
  named <- nzchar(keys)
  items[named] <- paste0(json_strings(keys[named]), ": ", items[named])
  if (!is.null(keys) && all(named)) {
    return(paste0("{", paste(items, collapse = ", "), "}"))
  }
  items[named] <- paste0("{", items[named], "}")
  paste0("[", paste(items, collapse = ", "), "]")
}

json_scalars <- function(x) {
  if (!is.atomic(x)) {
    refuse("a workflow cannot hold an object of class ", class(x)[1])
  }
  if (is.logical(x)) {
    items <- ifelse(x, "true", "false")
  } else if (is.numeric(x)) {
    items <- format_numbers(x)
  } else {
    items <- json_strings(as_labels(x))
  }
  items[is.na(x)] <- "null"
  unname(items)
}

json_strings <- function(text) {
  text <- gsub("([\"\\\\])", "\\\\\\1", as_utf8(text), perl = TRUE)
  odd <- grepl("[\001-\037\177]", text, perl = TRUE)
  for (code in c(1:31, 127)[any(odd)]) {
    escape <- sprintf("\\u%04x", code)
    text[odd] <- gsub(intToUtf8(code), escape, text[odd], fixed = TRUE)
  }
  paste0("\"", text, "\"", recycle0 = TRUE)
}

# Takes the fewest digits that give the same number, because values show in the
# names of variants and in saved workflows.
format_numbers <- function(x) {
  x <- as.double(x)
  text <- sprintf("%.15g", x)
  for (longer in c("%.16g", "%.17g")) {
    rounded <- which(parse_numbers(text) != x)
    text[rounded] <- sprintf(longer, x[rounded])
  }
  text
}

# R's own parser can be off in the last bit, and jsonlite's is exact.
parse_numbers <- function(text) {
  numbers <- suppressWarnings(as.double(text))
  finite <- is.finite(numbers)
  listed <- paste0("[", paste(text[finite], collapse = ","), "]")
  numbers[finite] <- as.double(unlist(jsonlite::parse_json(listed)))
  numbers[is.nan(numbers)] <- NA
  numbers
}

as_labels <- function(x) {
  if (inherits(x, "POSIXt")) {
    # Spreadsheets' dates arrive as their midnight.
    x <- sub(" 00:00:00$", "", format(x, "%Y-%m-%d %H:%M:%S"))
  }
  as_utf8(x)
}
