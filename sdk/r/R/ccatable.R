# Writes a .ccatable file from what describe_table returns.

# writeBin takes only a plain vector, and copies it. A matrix therefore goes in
# pieces of about this many numbers, which stay in the processor's cache.
piece_length <- 2^15

write_table <- function(table, path) {
  force(table)
  file <- file(for_system(path), "wb")
  on.exit(close(file))
  header <- paste0("ccaflow table 1\n", to_json(table$header), "\n")
  # A full disk is only a warning to writeBin.
  withCallingHandlers(
    {
      writeBin(text_to_bytes(header), file)
      write_numbers(table$pointers, file)
      writeBin(as.integer(table$indices), file, endian = "little")
      for (part in table$parts) {
        write_numbers(part, file)
      }
    },
    warning = function(w) {
      reason <- paste0("cannot write ", path, ": ", conditionMessage(w))
      fail(reason, "ccaflow_failure")
    }
  )
}

write_numbers <- function(x, file) {
  if (!is.array(x) || length(x) <= piece_length) {
    return(writeBin(as.double(x), file, endian = "little"))
  }
  if (!is.matrix(x)) {
    dim(x) <- c(nrow(x), length(x) / nrow(x))
  }
  width <- ceiling(piece_length / nrow(x))
  for (first in seq(1, ncol(x), by = width)) {
    last <- min(first + width - 1, ncol(x))
    writeBin(as.double(x[, first:last]), file, endian = "little")
  }
}
