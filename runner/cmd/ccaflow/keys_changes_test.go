package main

// change gives a key two values, in YAML. The third field sets other keys, by their paths, so that the change matters.
// In a path, "here" is the map that holds the key. A $ starts the name of one of the study's own files, data sets or steps.
type change struct{ before, after, given string }

const (
	halvingGrid   = "search.method: halving-grid, search.factor: 2, search.min_resources: 30, "
	halvingRandom = "search.method: halving-random, search.factor: 2, search.min_resources: 30, " + drawnPenalty
	drawnPenalty  = "search.param_grid: null, search.param_distributions: {c: {uniform: [0, 1]}}, "
	sparseSearch  = "search.estimator: SpanCCA, search.params: null, search.param_grid: {span: [3, 4, 5, 6]}, "
	withOutcome   = "model.estimator: DIABLO, model.params: null, search.param_grid: {keep: [2, 4]}, compare.scoring: first_correlation, "
	withCounts    = "data.views.a.path: $counts.csv, data.views.b: $more-counts.csv, "
	withGaps      = "data.views.a.path: $gaps.csv, second.ops: impute, "
	withHeldFiles = "data.holdout.views: {a: $new-a.csv, b: $new-b.csv}, "
	failingSearch = "search.estimator: CCA, search.params: null, search.param_grid: {latent_dimensions: [1, 6]}, search.cv: 2, data.where: {few: true}"
)

// changes has an entry for each key of the schema, under its path or a pattern that matches it.
// The keys of a table stand under "table", and are tried on a view.
var changes = map[string]change{
	"seed": {"1", "2", ""},

	"data.views":                 {"{a: $a.csv, b: $b.csv}", "{a: $a.csv, b: $other-b.csv}", ""},
	"data.samples":               {"$design.csv", "$other-design.csv", "preprocess.ops: {regress_out: age}"},
	"data.annotations":           {"{a: $groups.csv}", "{a: $other-groups.csv}", "fit.estimator: Grouped, fit.params: null"},
	"data.where":                 {"{site: [p0, p1]}", "{site: [p0, p2]}", ""},
	"data.where.min":             {"-1", "-0.5", ""},
	"data.where.max":             {"1", "0.5", ""},
	"data.where.present":         {"true", "false", "table.path: $gaps.csv"},
	"data.blocks":                {"family", "pair", ""},
	"data.time":                  {"null", "rows", ""},
	"data.exchange":              {"within", "whole", "data.blocks: family"},
	"data.join":                  {"strict", "inner", ""},
	"data.match_ids":             {"exact", "loose", "data.join: inner, data.views.a.path: $capitals.csv"},
	"data.allow_shared_features": {"false", "true", ""},
	"data.holdout.fraction":      {"0.25", "0.4", ""},
	"data.holdout.column":        {"site", "batch", "data.holdout.value: p0"},
	"data.holdout.value":         {"p0", "p1", "data.holdout.column: site"},
	"data.holdout.views":         {"{a: $new-a.csv, b: $new-b.csv}", "{a: $new-a.csv, b: $new-other-b.csv}", "data.holdout.samples: $new-design.csv"},
	"data.holdout.samples":       {"$new-design.csv", "$new-other-design.csv", withHeldFiles + "preprocess.ops: {regress_out: age}"},

	"sample_view.samples":     {"[site, age]", "[site, dose]", ""},
	"sample_view.categorical": {"dose", "grade", "sample_view.samples: [dose, grade]"},

	"table.path":            {"$a.csv", "$counts.csv", ""},
	"table.columns":         {"[a0, a1, a2]", "[a0, a1, a3]", ""},
	"table.exclude":         {"a0", "a1", ""},
	"table.exclude_samples": {"s0", "s1", "data.join: inner"},
	"table.sample_pattern":  {"'*_x'", "'*_y'", "table.path: $visits.csv"},
	"table.id":              {"id", "alias", "table.path: $aliases.csv, table.columns: [a0, a1, a2]"},
	"table.missing":         {"[1]", "[2]", "table.path: $counts.csv, preprocess.ops: impute"},
	"table.header":          {"true", "false", "table.path: $bare.csv, data.join: inner"},
	"table.skip":            {"1", "2", "table.path: $bare.csv, table.header: false, data.join: inner"},
	"table.names":           {"1", "2", "table.path: $stacked.csv"},
	"table.transpose":       {"false", "true", "table.path: $square.csv"},
	"table.decimal":         {"'.'", "','", "table.path: $thousands.csv"},
	"table.delimiter":       {"null", "comma", ""},
	"table.encoding":        {"windows-1252", "windows-1251", "table.path: $accents.csv"},
	"table.long.feature":    {"assay", "alias", "table.path: $long.csv, table.long.value: first"},
	"table.long.value":      {"first", "second", "table.path: $long.csv, table.long.feature: assay"},
	"table.triangle":        {"null", "upper", "table.path: $each-*.csv"},
	"table.variable":        {"first", "second", "table.path: $arrays.npz, table.id: none"},
	"table.row_names":       {"$ids.txt", "$other-ids.txt", "table.path: $arrays.npz, table.variable: first"},
	"table.column_names":    {"$names.txt", "$other-names.txt", "table.path: $arrays.npz, table.variable: first, table.id: none"},
	"table.sheet":           {"1", "2", "table.path: $book.xlsx"},

	"preprocess.input":                         {"$data", "$other", ""},
	"preprocess.export":                        {"false", "true", ""},
	"preprocess.matrix":                        {"{ops: [center]}", "{ops: [robust_scale]}", ""},
	"preprocess.ops":                           {"standardize", "robust_scale", ""},
	"preprocess.ops.*.views":                   {"a", "b", withCounts},
	"preprocess.ops.center.views":              {"a", "b", "preprocess.export: true"},
	"preprocess.ops.center_within.views":       {"a", "b", "here.column: site"},
	"preprocess.ops.center_within.column":      {"site", "batch", ""},
	"preprocess.ops.center_within.scale":       {"false", "true", "here.column: site"},
	"preprocess.ops.clr.views":                 {"a", "b", withCounts + "here.pseudocount: 1"},
	"preprocess.ops.clr.pseudocount":           {"1", "2", withCounts},
	"preprocess.ops.clr.min_prevalence":        {"0", "0.5", withCounts + "here.pseudocount: 1"},
	"preprocess.ops.combat.views":              {"a", "b", "here.batch: site"},
	"preprocess.ops.combat.batch":              {"site", "batch", ""},
	"preprocess.ops.combat.preserve":           {"age", "dose", "here.batch: site"},
	"preprocess.ops.combat.categorical":        {"dose", "grade", "here.batch: site, here.preserve: [dose, grade]"},
	"preprocess.ops.combat.mean_only":          {"false", "true", "here.batch: site"},
	"preprocess.ops.drop_constant.views":       {"a", "b", "table.path: $constant.csv"},
	"preprocess.ops.drop_missing.views":        {"a", "b", withGaps + "here.max_fraction: 0.1"},
	"preprocess.ops.drop_missing.max_fraction": {"0.1", "0.9", withGaps},
	"preprocess.ops.drop_rare.views":           {"a", "b", withCounts + "here.min_prevalence: 0.5"},
	"preprocess.ops.drop_rare.min_prevalence":  {"0.05", "0.5", withCounts},
	"preprocess.ops.impute.views":              {"a", "b", withGaps + "here.strategy: median"},
	"preprocess.ops.impute.strategy":           {"mean", "median", "table.path: $gaps.csv"},
	"preprocess.ops.pca.views":                 {"a", "b", "here.components: 3"},
	"preprocess.ops.pca.components":            {"2", "3", ""},
	"preprocess.ops.regress_out.views":         {"a", "b", "here.columns: age"},
	"preprocess.ops.regress_out.columns":       {"age", "site", ""},
	"preprocess.ops.regress_out.categorical":   {"dose", "grade", "here.columns: [dose, grade]"},
	"preprocess.ops.regress_out.squares":       {"null", "age", "here.columns: age"},
	"preprocess.ops.regress_out.impute":        {"false", "true", "here.columns: age"},
	"preprocess.ops.regress_out.totals":        {"false", "true", withCounts + "here.columns: age"},
	"preprocess.ops.top_variance.views":        {"a", "b", "here.count: 3"},
	"preprocess.ops.top_variance.count":        {"3", "4", ""},
	"preprocess.ops.tmm.prior_count":           {"1", "2", withCounts},
	"preprocess.ops.total_sum.total":           {"1", "100", withCounts},

	"*.*cv.folds":         {"3", "5", ""},
	"*.*cv.repeats":       {"1", "2", ""},
	"*.*cv.shuffle":       {"true", "false", ""},
	"*.*cv.test_fraction": {"0.25", "0.4", "here.repeats: 3"},
	"*.*cv.groups":        {"family", "pair", ""},
	"*.*cv.stratify":      {"site", "batch", ""},
	"*.*cv.column":        {"site", "batch", ""},

	"*.outcome.column":          {"site", "batch", withOutcome},
	"*.outcome.categorical":     {"true", "false", withOutcome + "model.outcome.column: dose"},
	"*.outcome.allow_same_name": {"false", "true", withOutcome + "model.outcome.column: site"},
	"*.outcome.time":            {"age", "dose", withOutcome + "model.outcome.time: age, model.outcome.event: few"},
	"*.outcome.event":           {"few", "died", withOutcome + "model.outcome.time: age, model.outcome.event: few"},
	"*.outcome.event_value":     {"0", "1", withOutcome + "model.outcome.time: age, model.outcome.event: died"},
	"*.random_state":            {"1", "2", ""},
	"*.matrix":                  {"{random_state: [1]}", "{random_state: [2]}", ""},
	"*.input":                   {"$fit", "$rival", ""},

	"fit.cv":        {"3", "5", ""},
	"fit.input":     {"$preprocess", "$data", ""},
	"fit.estimator": {"rCCA", "GCCA", ""},
	"fit.params":    {"{c: 0.1}", "{c: 0.9}", ""},

	"search.cv":                     {"3", "5", ""},
	"search.input":                  {"$preprocess", "$data", ""},
	"search.estimator":              {"rCCA", "GCCA", ""},
	"search.params":                 {"{latent_dimensions: 1}", "{latent_dimensions: 2}", ""},
	"search.method":                 {"grid", "halving-grid", ""},
	"search.param_grid":             {"{c: [0.1, 0.5]}", "{c: [0.1, 0.9]}", ""},
	"search.param_distributions":    {"{c: {uniform: [0, 0.5]}}", "{c: {uniform: [0, 1]}}", drawnPenalty + "search.method: random, search.n_iter: 2"},
	"search.n_iter":                 {"2", "3", drawnPenalty + "search.method: random"},
	"search.scoring":                {"mean_correlation", "first_correlation", "search.params: {latent_dimensions: 2}"},
	"search.select":                 {"best", "one_se", sparseSearch},
	"search.sequential":             {"false", "true", withOutcome + "search.outcome: site, search.params: {latent_dimensions: 2}"},
	"search.refit":                  {"true", "false", "without: [permtest, bootstrap, curve, evaluate, compare]"},
	"search.error_score":            {"0", "-1", failingSearch},
	"search.return_train_score":     {"false", "true", ""},
	"search.factor":                 {"2", "3", halvingGrid},
	"search.min_resources":          {"30", "40", halvingGrid},
	"search.max_resources":          {"40", "30", halvingGrid + "search.min_resources: 20"},
	"search.resource":               {"span", "max_iter", halvingGrid + sparseSearch + "search.param_grid: {tol: [0.1, 0.001]}, search.min_resources: 2, search.max_resources: 4"},
	"search.n_candidates":           {"3", "4", halvingRandom},
	"search.aggressive_elimination": {"false", "true", halvingRandom + "search.n_candidates: 8"},

	"permtest.method":             {"cv", "stepwise", ""},
	"permtest.n_permutations":     {"3", "5", ""},
	"permtest.exchange":           {"within", "whole", "data.blocks: family"},
	"permtest.permutations":       {"$shuffles.csv", "$other-shuffles.csv", "permtest.n_permutations: null"},
	"permtest.features":           {"false", "true", ""},
	"permtest.save_null_loadings": {"false", "true", ""},

	"bootstrap.n_resamples": {"3", "5", ""},

	"curve.sizes":   {"[15, 20]", "[15, 25]", ""},
	"curve.repeats": {"2", "3", ""},

	"evaluate.data":                 {"$other", "$third", ""},
	"evaluate.predict":              {"a", "b", ""},
	"permtest.overall":              {"true", "false", ""},
	"permtest.permutations.repeats": {"false", "true", "here.path: $shuffles.csv, permtest.n_permutations: null, preprocess.ops: {regress_out: age}"},

	"evaluate.n_permutations": {"3", "5", ""},
	"evaluate.random_state":   {"1", "2", "other.views.b: $new-noise.csv, evaluate.n_permutations: 200"},

	"compare.input":   {"[$fit, $rival]", "[$fit, $outsider]", ""},
	"compare.scoring": {"mean_correlation", "neg_ey_loss", ""},

	"report.title":                 {"One", "Two", ""},
	"report.color_by":              {"site", "batch", ""},
	"report.label_by":              {"site", "batch", "table.path: $outlier.csv"},
	"report.associate.column":      {"age", "dose", ""},
	"report.associate.time":        {"age", "dose", "here.event: died"},
	"report.associate.event":       {"few", "died", "here.time: age"},
	"report.associate.event_value": {"0", "1", "here.time: age, here.event: died"},
	"report.formats":               {"svg", "pdf", ""},
	"report.matrix":                {"{title: [One]}", "{title: [Two]}", ""},
}

// inert lists the keys whose change alters no result, and says why.
var inert = map[string]string{
	"data.join":                         "it only permits files that would be refused",
	"data.allow_shared_features":        "it only permits files that would be refused",
	"*.outcome.allow_same_name":         "it only permits files that would be refused",
	"preprocess.ops.regress_out.impute": "it only permits files that would be refused",
	"table.delimiter":                   "a table can be read with only one",
}

// untried lists the keys that this test does not change, and says why.
var untried = map[string]string{
	"version":         "it has one value",
	"*.type":          "a step of another type has other keys",
	"plugins.command": noPlugin,
	"plugins.env":     noPlugin,
	"plugins.sources": noPlugin,
	"plugins.sha256":  noPlugin,
	"plugins.timeout": noPlugin,
}

const noPlugin = "it says how to start a plugin, and the one in these studies always computes the same"
