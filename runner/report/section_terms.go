package report

import "strings"

// terms are explained once, if the report uses them.
var terms = []item{
	{Lead: "View", Text: "one table of features, measured on the same samples as the others."},
	{Lead: "Dimension", Text: "one pattern that the views share, or that follows the outcome. Each view gives each sample a score on it, and r is the correlation between two views' scores."},
	{Lead: "Cross-validated", Text: "each sample is scored by a model that was fitted without it. The training samples' own scores are optimistic."},
	{Lead: "Nested", Text: "the settings too were chosen without the sample that is scored."},
	{Lead: "Held-out", Text: "set aside before any preprocessing, tuning or fitting."},
	{Lead: "Permutation", Text: "a shuffle of the samples that breaks the link under test. A p-value is the share of shuffles that do as well as the real data."},
	{Lead: "Variance explained", Text: "the share of a preprocessed view's variance that follows a dimension's scores in a straight line, beyond the earlier dimensions."},
	{Lead: "Loading", Text: "the correlation of a feature with its own view's score, from −1 to 1."},
	{Lead: "Weight", Text: "the factor by which a preprocessed feature enters the score. A sparse model keeps few features in each dimension; those of earlier ones may enter too, to undo them."},
	{Lead: "Bootstrap ratio", Text: "a weight over its standard deviation in the bootstrap. Beyond about ±2 the weight is stable, but this is no test: it is often exceeded where there is no link."},
	{Lead: "Share of covariance", Text: "a dimension's squared covariance in the training samples, over the sum of the squared covariances of all pairs of features from the two views. The first can be large by chance."},
	{Lead: "Importance", Text: "how much the trees gain from splitting on a feature."},
	{Lead: "Dependence", Text: "the share of a score's variance that one feature predicts by a curve of any shape. It is 0 unless it exceeds chance, and misses features that act only in pairs."},
	{Lead: "Family-wise", Text: "a p-value for whether a feature follows the other views' scores, which allows for all features and dimensions. It holds tuned settings fixed."},
	{Lead: "Selection frequency", Text: "the share of random halves of the samples in which the model keeps a feature."},
	{Lead: "Split-half", Text: "how well the loadings of two separate halves of the samples agree, as a correlation."},
	{Lead: "η²", Text: "the share of the scores' variance that lies between a column's groups."},
	{Lead: "Adjusted p", Text: "a p-value that allows for all dimensions and columns tested for the model."},
	{Lead: "Balanced accuracy", Text: "the mean, over classes, of the share that is predicted correctly."},
	{Lead: "AUC", Text: "the chance that a member of a class gets a higher probability of it than a non-member. It is the area under the ROC curve."},
	{Lead: "Q²", Text: "the share of variance that is predicted: 0 for the training mean, and 1 at best."},
}

func termsOf(blocks []block) block {
	var words []string
	for _, b := range flatten(blocks) {
		words = append(append(words, b.Lead), b.Paragraphs...)
		for _, item := range b.Items {
			words = append(words, item.Lead, item.Text)
		}
		for _, f := range b.Figures {
			words = append(words, f.Caption)
		}
		for _, t := range b.Tables {
			words = append(words, t.Caption)
			for _, c := range t.Columns {
				words = append(words, c.Header)
			}
		}
	}
	text := strings.ToLower(strings.Join(words, "\n"))
	used := block{Title: "Terms"}
	for _, term := range terms {
		if strings.Contains(text, strings.ToLower(term.Lead)) {
			used.Items = append(used.Items, term)
		}
	}
	return used
}
