package audit

import "maps"

// dimensions is the number that every model fits.
const dimensions = 2

// with returns a map that has further keys.
func with(base, keys object) object {
	all := object{}
	maps.Copy(all, base)
	maps.Copy(all, keys)
	return all
}

// declared says how a data set's rows are related. If the folds are to name the groups, a data set without folds needs blocks: none.
func (w *world) declared(data object) object {
	if w.hasAny("absent") {
		data = with(data, object{"join": "outer"})
	}
	switch {
	case w.hasAny("series"):
		return with(data, object{"time": "rows"})
	case w.hasAny("cv-groups"):
		return with(data, object{"blocks": "none"})
	case w.hasAny("groups"):
		return with(data, object{"blocks": "subject"})
	}
	return data
}

// grouped adds the groups to folds, if the data set has no blocks for them.
func (w *world) grouped(cv object) object {
	if w.hasAny("cv-groups") && cv["column"] == nil {
		return with(cv, object{"groups": "subject"})
	}
	return cv
}

// confoundOptions are those of regress_out.
func (w *world) confoundOptions() object {
	return object{"columns": w.confounds, "impute": w.hasAny("unknown-age")}
}

// model is a fit or a search whose accuracy comes from these folds, if any. It names the groups only once.
func (w *world) model(input string, folds object) object {
	params := with(w.estimator.params, object{"latent_dimensions": dimensions})
	step := object{"type": "fit", "input": input, "estimator": w.estimator.name, "params": params}
	if w.hasAny(outcomes...) {
		step["outcome"] = "outcome"
	}
	if w.hasAny("survival") {
		step["outcome"] = object{"time": "outcome", "event": "event"}
	}
	if w.hasAny("search") {
		maps.Copy(step, object{"type": "search", "param_grid": w.estimator.grid, "cv": w.grouped(object{"folds": 2})})
		if folds != nil {
			step["outer_cv"] = folds
		}
		return step
	}
	for name, values := range w.estimator.grid {
		params[name] = values[0]
	}
	if folds != nil {
		step["cv"] = w.grouped(folds)
	}
	return step
}
