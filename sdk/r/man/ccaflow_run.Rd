\name{ccaflow_run}
\alias{ccaflow_run}
\alias{ccaflow_table}
\alias{print.ccaflow_study}
\alias{print.ccaflow_step}
\alias{print.ccaflow_report}
\title{Run a Workflow and Read Its Results}
\description{
Runs the steps that are not in the cache, and reads all results into memory.
}
\usage{
ccaflow_run(flow, ..., quiet = FALSE)

ccaflow_table(step, name)

\method{print}{ccaflow_report}(x, ..., view = interactive())
}
\arguments{
\item{flow}{A list with the keys of a workflow, as from
\code{\link{ccaflow_init}}, or the path of a workflow file.}
\item{...}{Flags of the command \command{ccaflow run}, such as \code{jobs = 2},
\code{no_cache = TRUE}, \code{force = c("model", "test")} or
\code{out = "results"}. \code{print} ignores them.}
\item{quiet}{Whether to hide the progress. Warnings are always given.}
\item{step}{One of a study's steps, such as \code{study$model}.}
\item{name}{The name of one of its tables, such as \code{"scores_gene"}.}
\item{x}{A report step.}
\item{view}{Whether to open the report in the viewer or a browser, rather than
print its findings.}
}
\details{
The cache of a list is the folder \file{.ccaflow} in the working directory, and
its results stay on disk only if you give \code{out}. A file has its cache and
results beside it, as on the command line.

Errors have the class \code{ccaflow_error}, and also \code{ccaflow_mistake} if
the workflow or the data are at fault, or \code{ccaflow_failure} if a step
failed. The \code{study} of such a failure has the steps that succeeded.
Warnings have the class \code{ccaflow_warning}.
}
\value{
\code{ccaflow_run} returns a list of steps by name. Each has a \code{status}, a
\code{result}, a \code{summary}, \code{warnings}, and the bytes of its
\code{files}. A report step shows its page in the viewer, in a knitted document
and in Jupyter.

\code{ccaflow_table} returns a data frame. The samples' ids or the features'
names are its row names or, if they repeat, its first column.
}
\examples{
flow <- list(
  version = 1,
  data = list(iris = list(views = list(sepal = iris[1:2], petal = iris[3:4]))),
  steps = list(model = list(type = "fit", estimator = "CCA"))
)
study <- ccaflow_run(flow, no_cache = TRUE)
study$model$result$correlations
ccaflow_table(study$model, "loadings_petal")
}
