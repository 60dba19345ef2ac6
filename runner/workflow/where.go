package workflow

import "github.com/ccaflow/ccaflow/runner/dataset"

// readWhere reads a data set's map from columns to one value, a list, or limits.
func (r reporter) readWhere(parent entry) []dataset.Condition {
	return r.readConditions(parent.value.get("where"))
}

// ParseWhere reads a flag's conditions, as a workflow has them.
func ParseWhere(flag, text string) (conditions []dataset.Condition, err error) {
	err = parseFlag(flag, text, func(r reporter, e entry) { conditions = r.readConditions(e.value) })
	return conditions, err
}

func (r reporter) readConditions(written *node) (conditions []dataset.Condition) {
	for _, e := range r.entries("where", written) {
		condition := dataset.Condition{Column: e.key.text}
		if e.value.kind == mapNode {
			r.decode(e, &condition.Limits)
			conditions = append(conditions, condition)
			continue
		}
		if len(e.value.list()) == 0 {
			r.errorf(e.key, "where needs a value, or a list of them, for %q", e.key.text)
		}
		for _, item := range e.value.list() {
			value, _ := r.text("a value of where", item)
			condition.Values = append(condition.Values, value)
		}
		conditions = append(conditions, condition)
	}
	return conditions
}
