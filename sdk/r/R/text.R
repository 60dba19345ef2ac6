# Text and bytes, independent of the session's locale.

# Under LANG=C, R leaves UTF-8 from scripts and files unmarked, and enc2utf8
# alone would spell its bytes as "<c3><a9>".
as_utf8 <- function(text) {
  text <- as.character(text)
  unmarked <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(unmarked)) {
    Encoding(text)[unmarked] <- "UTF-8"
  }
  enc2utf8(text)
}

# R translates marked text before it reaches the system, and under LANG=C that
# loses all but ASCII. Unmarked bytes pass as they are.
for_system <- function(text) {
  text <- as_utf8(text)
  Encoding(text) <- "unknown"
  text
}

read_bytes <- function(path) {
  path <- for_system(path)
  readBin(path, "raw", file.size(path))
}

bytes_to_text <- function(bytes) {
  as_utf8(rawToChar(bytes))
}

text_to_bytes <- function(text) {
  charToRaw(as_utf8(text))
}

is_string <- function(x) {
  is.character(x) && length(x) == 1 && !is.na(x)
}

# Has "" for each element without a name.
names_of <- function(x) {
  if (is.null(names(x))) character(length(x)) else as_utf8(names(x))
}
