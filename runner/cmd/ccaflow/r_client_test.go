//go:build integration && linux

package main

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// quickstartInR hands over the quickstart's tables from memory.
const quickstartInR = `library(ccaflow)
read <- function(name) read.csv(file.path("$DATA/wdbc", name), row.names = 1, check.names = FALSE)
views <- list(mean = read("mean.csv"), error = as.matrix(read("error.csv")))
flow <- list(
  version = 1,
  data = list(tumours = list(views = views, samples = read("design.csv"))),
  steps = list(
    clean = list(type = "preprocess", ops = "standardize"),
    tuned = list(
      type = "search", input = "clean", estimator = "rCCA",
      params = list(latent_dimensions = 3), param_grid = list(c = c(0, 0.01, 0.5))
    ),
    test = list(type = "permtest", input = "tuned", n_permutations = 49)
  )
)
ccaflow_save(ccaflow_run(flow, out = "from-r"), "saved")
`

const quickstartInYAML = `version: 1
data:
  tumours:
    views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}
    samples: $DATA/wdbc/design.csv
steps:
  clean: {type: preprocess, ops: [standardize]}
  tuned: {type: search, input: clean, estimator: rCCA, params: {latent_dimensions: 3}, param_grid: {c: [0, 0.01, 0.5]}}
  test: {type: permtest, input: tuned, n_permutations: 49}
`

func TestIntegrationRPackage(t *testing.T) {
	p := newProject(t)
	p.shell(`make -C "$CLONE" dist DIST="$PWD/dist" TARGETS=linux/` + runtime.GOARCH + `
		mkdir library; R CMD INSTALL -l library dist/ccaflow_*.tar.gz`)
	// The tests' own ccaflow leaves the PATH, so that only the package's can answer.
	const alone = `unset CCAFLOW_PROGRAM; export R_LIBS="$PWD/library" PATH="$(dirname "$(command -v Rscript)"):/usr/bin:/bin"; `

	t.Run("same results as the command line", func(t *testing.T) {
		t.Parallel()
		p := project{t, p.dir}
		p.write("study.R", quickstartInR)
		p.shell(alone + "LC_ALL=C Rscript study.R")
		p.write("flow.yaml", quickstartInYAML)
		p.run("from-files")
		// R's read.csv may be off in a number's last bit.
		p.ccaflow("diff", "from-files", "from-r", "--tolerance", "1e-10")
		p.ccaflow("run", "saved/study.yaml", "--out", "repeated")
		p.ccaflow("diff", "from-r", "repeated", "--tolerance", "0")
	})

	t.Run("the manual's example", func(t *testing.T) {
		t.Parallel()
		p := project{t, p.dir}
		p.write("manual.R", strings.Join(codeBlocks(p.read(cloneDir+"/docs/r.md"), "r"), "\n"))
		p.shell(alone + "Rscript manual.R >manual.txt")
		require.Contains(t, p.read("manual.txt"), "Dimension 1 is significant")
	})

	// The check runs the package's own tests and examples. It takes the package's name from the archive's,
	// and an empty repository keeps it from asking CRAN.
	t.Run("R CMD check", func(t *testing.T) {
		t.Parallel()
		p := project{t, p.dir}
		p.shell(alone + `cp dist/ccaflow_*.tar.gz ccaflow.tar.gz
			mkdir -p src/contrib; touch src/contrib/PACKAGES
			echo 'options(repos = c(CRAN = paste0("file://", Sys.getenv("PWD"))))' >offline.R
			R_PROFILE_USER="$PWD/offline.R" R CMD check --no-manual ccaflow.tar.gz`)
		log := p.read("ccaflow.Rcheck/00check.log")
		require.Regexp(t, `(?m)^Status: (OK|\d+ NOTEs?)$`, log)
	})
}
