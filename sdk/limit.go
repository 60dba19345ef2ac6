package sdk

import (
	"cmp"
	"fmt"
	"slices"
)

// Limit is the most latent dimensions that one view can give.
type Limit struct {
	// Dimensions is 0 for a constant view.
	Dimensions int
	// Format completes "the view has" with Dimensions, as "%d features" does.
	Format string
}

// FeatureLimit allows a view one dimension for each feature.
func FeatureLimit(features int) Limit { return Limit{features, "%d features"} }

// RankLimit allows a view as many dimensions as its rank.
func RankLimit(rank int) Limit { return Limit{rank, "rank %d on the training rows"} }

// CheckLimits refuses more than the poorest view's dimensions. It names that
// view, so that following its advice satisfies them all.
func CheckLimits(names []string, limits []Limit, k int) error {
	least := slices.MinFunc(limits, func(a, b Limit) int { return cmp.Compare(a.Dimensions, b.Dimensions) })
	if least.Dimensions >= max(k, 1) {
		return nil
	}
	name := names[slices.Index(limits, least)]
	if least.Dimensions == 0 {
		return ConstantViewError(name)
	}
	return fmt.Errorf("latent_dimensions is %d, but view %s has %s; lower latent_dimensions to %d",
		k, name, fmt.Sprintf(least.Format, least.Dimensions), least.Dimensions)
}

// CheckRanks is [CheckLimits] for views that give as many dimensions as their ranks.
func CheckRanks(names []string, ranks []int, k int) error {
	limits := make([]Limit, len(ranks))
	for i, rank := range ranks {
		limits[i] = RankLimit(rank)
	}
	return CheckLimits(names, limits, k)
}

// ConstantViewError refuses a view from which nothing can be learnt.
func ConstantViewError(name string) error {
	return fmt.Errorf("every feature of view %s is constant on the training rows; leave the view out or check its preprocessing", name)
}
