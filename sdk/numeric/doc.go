// Package numeric holds the numerical building blocks that the estimators and
// the runner share: fast matrix products, top-k solvers, the Eckart-Young loss
// and the statistics of scores.
//
// Importing it makes gonum use these matrix products, so that mat.Dense.Mul
// and gonum's LAPACK gain too.
//
// Matrices have a row per sample. Covariances divide by n-1. Arguments stay
// untouched unless they are called dst or the comment says "in place". Wrong
// shapes are mistakes in the caller, and panic as they do in gonum.
package numeric
