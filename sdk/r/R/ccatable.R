# Writes a .ccatable file from what describe_table returns.

# writeBin copies its argument. Pieces of this many numbers stay in the
# processor's cache, and a large table is never held twice.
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
  count <- length(x)
  if (count <= piece_length) {
    return(writeBin(as.double(x), file, endian = "little"))
  }
  for (first in seq(1, count, by = piece_length)) {
    last <- min(first + piece_length - 1, count)
    writeBin(as.double(x[first:last]), file, endian = "little")
  }
}
