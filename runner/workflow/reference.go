package workflow

import (
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk"
)

// Key is a declared key of a workflow.
type Key struct {
	sdk.Param
	// DefaultText is the default as it would be written, if the declaration states one.
	DefaultText string
}

// KeyGroup is the keys that may stand together in one map.
type KeyGroup struct {
	Name string
	// Help says what the map is, or where it stands.
	Help string
	Keys []Key
}

// Reference lists the keys that [Load] accepts, for the manual.
type Reference struct {
	// Maps are the groups other than a type of step or an operation.
	Maps, Steps, Operations []KeyGroup
}

// NewReference gathers the keys from their declarations.
func NewReference(types []*StepType) Reference {
	return Reference{
		Maps: []KeyGroup{
			groupOf("Top level", "", &document{}),
			groupOf("Data sets", "", &dataKeys{}),
			groupOf("Holdouts", "under `holdout`", &holdoutKeys{}),
			groupOf("Conditions", "under a column of `where`", &dataset.Limits{}),
			groupOf("Views from samples", "in place of a view's file", &dataset.SampleView{}),
			groupOf("Files", "wherever a table is read", &table.Source{}),
			groupOf("Long tables", "under `long`", &table.Long{}),
			groupOf("Plugins", "under a name in `plugins`", &catalog.Plugin{}),
			groupOf("Folds", "under `cv` and `outer_cv`", &CV{}),
			groupOf("Outcomes", "under `outcome`", &Outcome{}),
			groupOf("Permutations", "under `permutations`, beside those of a file", &permutationKeys{}),
			groupOf("Every step", "", &Step{}),
			groupOf("Every operation", "", &opKeys{}),
		},
		Steps: lists.Map(types, func(t *StepType) KeyGroup {
			// The first struct has the keys of every step.
			return groupOf(t.Name, "", keysOf(&Step{}, t.Settings(0))[1:]...)
		}),
		Operations: lists.Map(prep.Operations(), func(op prep.Operation) KeyGroup {
			return groupOf(op.Name(), op.Help(), op)
		}),
	}
}

func groupOf(name, help string, targets ...any) KeyGroup {
	keys := lists.Map(fieldsOf(targets...), func(f field) Key { return Key{f.Param, f.defaultText} })
	return KeyGroup{Name: name, Help: help, Keys: keys}
}
