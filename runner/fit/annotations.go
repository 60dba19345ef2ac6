package fit

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/sdk"
)

// Annotated returns the same rows with their views' annotations, which every fit then gets.
func (d *Data) Annotated() *Data {
	annotated := d.withRows(d.Train)
	annotated.Annotations = lists.Map(d.Views, func(view dataset.View) *sdk.Annotations {
		a := &sdk.Annotations{Features: view.Features}
		if view.Annotations != nil {
			for _, column := range view.Annotations.Columns {
				a.Columns = append(a.Columns, sdk.Annotation{Name: column.Name, Text: column.Text, Numbers: column.Numbers})
			}
		}
		return a
	})
	return annotated
}

// annotationsAfter describes the columns that a recipe gives. It is nil unless the data are annotated.
func (d *Data) annotationsAfter(view int, recipe prep.Fitted) *sdk.Annotations {
	if d.Annotations == nil {
		return nil
	}
	all := d.Annotations[view]
	if !recipe.Reduces() {
		return all
	}
	kept := &sdk.Annotations{Features: recipe.Names(all.Features)}
	if origins := recipe.Origins(len(all.Features)); origins != nil {
		kept.Columns = lists.Map(all.Columns, func(c sdk.Annotation) sdk.Annotation {
			return sdk.Annotation{Name: c.Name, Text: lists.Pick(c.Text, origins), Numbers: lists.Pick(c.Numbers, origins)}
		})
	}
	return kept
}

// follow has new data, whose columns are those of some preprocessed views, take over their names and annotations.
func (d *Data) follow(views []*PreparedView) *Data {
	d.Dataset = new(*d.Dataset)
	d.Views = slices.Clone(d.Views)
	for i, view := range views {
		d.Views[i].Features = view.Recipe.Names(d.Views[i].Features)
	}
	if d.Annotations != nil {
		d.Annotations = lists.Map(views, func(view *PreparedView) *sdk.Annotations { return view.Annotations })
	}
	return d
}
