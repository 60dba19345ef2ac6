package steps

import (
	"context"
	"fmt"
	"io"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// preprocess adds operations to the recipe, and shows what they learn on all training rows.
type preprocess struct {
	*workflow.Preprocess
	node *Node
}

func newPreprocess(n *Node, settings *workflow.Preprocess, problems *problems) *preprocess {
	n.source = n.source.then(settings.Ops)
	for i, op := range settings.Ops {
		problems.add(fmt.Sprint("ops.", i), n.source.checkConfounds(prep.Recipe{op.Operation}))
	}
	n.source.checkComplete("ops", false, problems)
	for view, recipe := range n.source.recipes {
		if problems.add("ops", recipe.CheckOrder()); !problems.failed[n] {
			problems.add("ops", n.source.checkRange(view))
		}
	}
	return &preprocess{settings, n}
}

func (p *preprocess) blank() results.Result { return &results.Preprocess{} }

func (p *preprocess) describe(d cache.Description) (cache.Description, error) {
	return p.node.source.describe(d), nil
}

func (p *preprocess) run(ctx context.Context, work *Work) (results.Result, error) {
	data := p.node.source.data
	result := &results.Preprocess{Samples: data.Train.Len(), Warnings: p.node.source.doubts()}
	return result, work.OnOneCore(ctx, func() error {
		views, err := p.node.source.whole()
		for i, view := range views {
			_, features := view.x.Dims()
			result.Views = append(result.Views, results.PreprocessView{Name: data.Views[i].Name, Features: features, Recipe: view.recipe})
			for at, op := range p.node.source.recipes[i] {
				pca, ok := op.(*prep.PCA)
				if got := len(view.recipe[:at+1].Names(data.Views[i].Features)); ok && float64(got) < pca.Components {
					result.Warnings = append(result.Warnings, fmt.Sprintf("view %s has only %d principal components, not %v", data.Views[i].Name, got, pca.Components))
				}
			}
		}
		return err
	})
}

// exports are made afresh from the learnt recipe, so that no table is copied into the cache.
func (p *preprocess) exports() []results.File {
	source := p.node.source
	var files []results.File
	for i, view := range p.node.Result.(*results.Preprocess).Views {
		name := view.Name + ".csv"
		files = append(files, results.File{Name: name, Write: func(w io.Writer) error {
			x, err := source.apply(i, view.Recipe, source.data.Train, nil)
			if err != nil {
				return err
			}
			return results.Table(name, "id", source.data.Train.IDs, view.Recipe.Names(source.data.Views[i].Features), x).Write(w)
		}})
	}
	return files
}
