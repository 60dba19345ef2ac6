# Starts the program, follows its log and reads its reply.

find_program <- function() {
  name <- if (.Platform$OS.type == "windows") "ccaflow.exe" else "ccaflow"
  path <- Sys.getenv("CCAFLOW_PROGRAM")
  if (!nzchar(path)) {
    path <- system.file("bin", name, package = "ccaflow")
  }
  if (!nzchar(path)) {
    path <- unname(Sys.which(name))
  }
  if (!file.exists(path)) {
    refuse(
      "cannot find the program ccaflow; set CCAFLOW_PROGRAM to its path, ",
      "or unset that and put the program on the PATH"
    )
  }
  absolute(path)
}

# jobs = 2 is --jobs=2, no_cache = TRUE is --no-cache, and a vector repeats its
# flag.
as_flags <- function(options) {
  if (!all(nzchar(names_of(options)))) {
    refuse("options need names, as in jobs = 2")
  }
  flags <- paste0("--", gsub("_", "-", names(options), fixed = TRUE))
  unlist(Map(as_flag, flags[seq_along(options)], options), use.names = FALSE)
}

as_flag <- function(flag, value) {
  if (is.logical(value)) {
    return(flag[isTRUE(value)])
  }
  if (is.numeric(value)) {
    value <- format_numbers(value)
  }
  paste0(flag, "=", path.expand(for_system(value)), recycle0 = TRUE)
}

# Returns the program's reply. `input` is text for its standard input.
call_program <- function(args, scratch, quiet, input = NULL, simplify = TRUE,
                         wd = NULL) {
  stdin <- NULL
  if (!is.null(input)) {
    stdin <- file.path(scratch$folder, "input.json")
    writeBin(text_to_bytes(input), stdin)
  }
  stdout <- file.path(scratch$folder, "reply.json")
  process <- processx::process$new(
    find_program(), for_system(c(args, "--json", "--log-format=json")),
    stdin = stdin, stdout = stdout, stderr = "|", wd = wd,
    encoding = "UTF-8", windows_hide_window = TRUE
  )
  on.exit(stop_process(process))
  log <- follow_log(process, quiet)
  process$wait()
  # Warnings wait until now, since a handler for one may end the call.
  warn(log$warn)
  reply <- read_reply(stdout, simplify)
  check_reply(reply, process$get_exit_status(), log$error)
  reply
}

# Shows progress until the program ends, and returns its other lines by level.
follow_log <- function(process, quiet) {
  log <- list()
  while (process$is_incomplete_error()) {
    process$poll_io(200)
    for (line in process$read_error_lines()) {
      entry <- parse_log_line(line)
      if (entry$level %in% c("warn", "error")) {
        log[[entry$level]] <- c(log[[entry$level]], entry$text)
      } else if (!quiet) {
        message(entry$text)
      }
    }
  }
  log
}

# A crash writes lines that are not JSON.
parse_log_line <- function(line) {
  entry <- tryCatch(jsonlite::parse_json(line), error = function(e) NULL)
  if (!is.list(entry) || !is_string(entry$level)) {
    return(list(level = "error", text = line))
  }
  text <- paste(c(entry[["step"]], entry$message), collapse = ": ")
  list(level = entry$level, text = text)
}

# Returns NULL if the program ended before it had replied.
read_reply <- function(path, simplify) {
  tryCatch(
    jsonlite::parse_json(
      bytes_to_text(read_bytes(path)),
      simplifyVector = simplify, simplifyDataFrame = FALSE
    ),
    error = function(e) NULL
  )
}

# An interrupt lets the program stop its plugins and keep the fits that are
# done. It is killed if it lingers, or if the user interrupts again.
stop_process <- function(process) {
  on.exit(process$kill())
  if (process$is_alive()) {
    process$interrupt()
  }
  deadline <- Sys.time() + 10
  while (process$is_alive() && Sys.time() < deadline) {
    process$wait(50)
    # A full pipe would keep it from ending.
    process$read_error()
  }
}
