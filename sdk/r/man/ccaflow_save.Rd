\name{ccaflow_save}
\alias{ccaflow_save}
\title{Save a Workflow for the Command Line}
\description{
Writes a workflow, and the tables that it holds in memory, into a folder. The
command \command{ccaflow run} can then repeat the study without \R.
}
\usage{
ccaflow_save(x, folder, ...)
}
\arguments{
\item{x}{A study from \code{\link{ccaflow_run}}, or a workflow. A study that ran
with \code{set} is refused, since its workflow lacks those values.}
\item{folder}{The folder to write.}
\item{...}{Flags of \command{ccaflow save}, such as \code{overwrite = TRUE}.}
}
\value{The path of the saved workflow, invisibly.}
\examples{
flow <- ccaflow_init(list(sepal = iris[1:2], petal = iris[3:4]), quiet = TRUE)
folder <- tempfile()
ccaflow_save(flow, folder)
list.files(folder)
unlink(folder, recursive = TRUE)
}
