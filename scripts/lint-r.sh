#!/bin/sh
# Run by make lint-r. lintr looks up the package's functions in an installed copy.
set -eu
library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
R CMD INSTALL --no-docs --no-byte-compile -l "$library" sdk/r
R_LIBS="$library${R_LIBS:+:$R_LIBS}" Rscript -e '
lints <- c(lintr::lint_package("sdk/r"), lintr::lint("bench/clients.R"))
invisible(lapply(lints, print))
quit(status = as.integer(length(lints) > 0))'
