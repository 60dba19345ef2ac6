package workflow

import "github.com/ccaflow/ccaflow/runner/dataset"

// readWhere reads a data set's map from columns to one value, a list, or limits.
func (r reporter) readWhere(parent entry) (conditions []dataset.Condition) {
	written := parent.value.get("where")
	if written == nil {
		return nil
	}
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
