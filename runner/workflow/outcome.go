package workflow

import (
	"errors"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Variable is one column of samples, or the two that make up survival.
type Variable struct {
	Column     string `key:"column" help:"the column of samples"`
	Time       string `key:"time" help:"for survival, the column with the time to the event or to the last visit"`
	Event      string `key:"event" help:"for survival, the column that says whether the time ends in the event"`
	EventValue string `key:"event_value" help:"the value that marks the event, if that is not plain"`
}

// Check refuses keys that do not go together.
func (v *Variable) Check() error {
	survival := v.Time != "" || v.Event != "" || v.EventValue != ""
	switch {
	case v.Column == "" && !survival:
		return errors.New(`missing "column" (the column of samples), or for survival "time" and "event"`)
	case !survival:
		return nil
	case v.Column != "":
		return errors.New(`give either "column", or for survival "time" and "event"`)
	case v.Time == "" || v.Event == "":
		return errors.New(`survival needs both "time" and "event", as in {time: years, event: died}`)
	case table.Fold(v.Time) == table.Fold(v.Event):
		return errors.New(`"time" and "event" name the same column; "event" is the one that says whether the time ends in the event`)
	}
	return nil
}

// Outcome is what a model predicts.
type Outcome struct {
	Variable
	Categorical   *bool `key:"categorical" help:"whether its numbers are labels"`
	AllowSameName bool  `key:"allow_same_name" help:"permit a feature that has the outcome's name, but is another measurement"`
}

// Check refuses keys that do not go together.
func (o *Outcome) Check() error {
	if o.Time != "" && o.Categorical != nil {
		return errors.New(`"categorical" does not apply to survival; remove it`)
	}
	return o.Variable.Check()
}
