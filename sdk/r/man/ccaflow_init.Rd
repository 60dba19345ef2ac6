\name{ccaflow_init}
\alias{ccaflow_init}
\alias{print.ccaflow_workflow}
\title{Draft a Workflow}
\description{
Looks at your tables, and drafts a workflow that preprocesses them, tunes a
model, tests it and writes a report.
}
\usage{
ccaflow_init(views, samples = NULL, outcome = NULL, quiet = FALSE)
}
\arguments{
\item{views}{A named list of tables of the same samples.}
\item{samples}{A table of confounds, groups and labels. A SummarizedExperiment
stands for its \code{colData}.}
\item{outcome}{The name of a column of \code{samples} to predict, or for survival
\code{list(time = "years", event = "died")}.}
\item{quiet}{Whether to hide the draft, whose comments explain each guess.}
}
\section{Tables}{
A table is a data frame, a matrix or a sparse matrix with a row for each sample,
and with the samples' ids as its row names or in a column. It may also be a
SummarizedExperiment, whose first assay has a column for each sample, or the
path of a file. To add reading options, write
\code{list(path = table, exclude = "notes")}.
}
\value{
A list with the keys of a workflow file, which holds your tables. You may change
it before you pass it to \code{\link{ccaflow_run}}.
}
\examples{
flow <- ccaflow_init(list(sepal = iris[1:2], petal = iris[3:4]))
flow$steps$test$n_permutations <- 99
flow
}
