\name{ccaflow_load}
\alias{ccaflow_load}
\alias{predict.ccaflow_model}
\alias{predict.ccaflow_step}
\alias{print.ccaflow_model}
\title{Apply a Model to New Samples}
\description{
Gives new samples their predicted outcome, a predicted view or their scores,
after the preprocessing that the model has learnt.
}
\usage{
ccaflow_load(x)

\method{predict}{ccaflow_model}(object, newdata, samples = NULL, target = NULL,
  type = c("prediction", "scores"), ...)

\method{predict}{ccaflow_step}(object, ...)
}
\arguments{
\item{x}{The path of a \file{model.ccaflow}, or a study's fit or search step.}
\item{object}{A loaded model, or such a step.}
\item{newdata}{A named list with any of the model's views, as for
\code{\link{ccaflow_init}}. Features are matched by name.}
\item{samples}{The new samples' confounds, if the model's recipe reads any.}
\item{target}{The name of a view to predict, in place of the outcome.}
\item{type}{\code{"scores"} asks for scores in place of a prediction.}
\item{...}{Flags of \command{ccaflow predict} or \command{ccaflow transform},
such as \code{units = "original"} or \code{join = "outer"}.}
}
\value{
A prediction is a data frame with a row for each sample. Scores are a list of
such data frames, one for each view given.
}
\examples{
flow <- list(
  version = 1,
  data = list(iris = list(views = list(sepal = iris[1:2], petal = iris[3:4]))),
  steps = list(model = list(type = "fit", estimator = "CCA"))
)
model <- ccaflow_load(ccaflow_run(flow, no_cache = TRUE)$model)
later <- list(sepal = head(iris[1:2]))
predict(model, later, type = "scores")
predict(model, later, target = "petal", units = "original")
}
