package workflow

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/prep"
)

// Registry has the types of step, the estimators and the plugins' operations that a workflow can name.
type Registry struct {
	Steps   []*StepType
	Builtin catalog.Catalog
	// Open starts a plugin that the workflow declares, and Serve connects to one of its operations.
	Open  func(catalog.Plugin) (*catalog.Family, error)
	Serve func(*catalog.Operation) prep.Service
	// Installed, if not nil, is asked only about a name that no other family has, or that is among [yielding].
	Installed func() catalog.Catalog
}

// yielding are built-in estimators whose names were free for installed plugins to take, and which give way to those.
var yielding = []string{"GFA", "GRCCA", "RGCCA"}

func (e Registry) installed() catalog.Catalog {
	if e.Installed == nil {
		return nil
	}
	return e.Installed()
}

// Find looks a name up among the given families, then among the built-in ones, and then among the installed ones.
// So a new built-in estimator never takes the place of a workflow's own.
func (e Registry) Find(name string, declared catalog.Catalog) (*catalog.Estimator, error) {
	switch {
	case declared.Matches(name) != nil:
		return declared.Find(name)
	case e.Builtin.Matches(name) != nil && !slices.Contains(yielding, strings.ToUpper(name)):
		return e.Builtin.Find(name)
	case e.installed().Matches(name) != nil:
		return e.installed().Find(name)
	}
	return slices.Concat(e.Builtin, declared, e.installed()).Find(name)
}

// FindOperation looks FAMILY/NAME up among the given families, and then among the installed ones.
func (e Registry) FindOperation(name string, declared catalog.Catalog) (*catalog.Operation, error) {
	if op, err := declared.FindOperation(name); err == nil {
		return op, nil
	}
	return slices.Concat(declared, e.installed()).FindOperation(name)
}

// readPlugins reports whether all could be opened.
func (l *loader) readPlugins(n *node) bool {
	allClean, names := l.mark(), namespace{}
	for _, e := range l.entries("plugins", n) {
		r, clean := l.about("plugin", e.key.text), l.mark()
		plugin := catalog.Plugin{Name: e.key.text, Dir: filepath.Dir(l.flow.Path)}
		names.claim(r, e.key)
		if slices.ContainsFunc(l.registry.Builtin, func(f *catalog.Family) bool { return strings.EqualFold(f.Name, plugin.Name) }) {
			r.errorf(e.key, "a built-in family has this name; choose another")
		}
		r.decodeShort(e, &plugin)
		if !clean() {
			continue
		}
		r.notePluginFiles(e.value)
		if family, err := l.registry.Open(plugin); err != nil {
			l.errorf(e.key, "%w", err)
		} else {
			l.flow.Plugins = append(l.flow.Plugins, family)
		}
	}
	return allClean()
}

// notePluginFiles finds the words of a plugin's command and sources that are files beside the workflow.
func (r reporter) notePluginFiles(plugin *node) {
	words := plugin.list()
	if plugin.kind == mapNode {
		words = plugin.get("command").list()
		if sources := plugin.get("sources"); sources != nil {
			words = slices.Concat(words, sources.list())
		}
	}
	for _, word := range words {
		if matches, _ := filepath.Glob(filepath.Join(filepath.Dir(r.file), word.text)); matches != nil {
			r.findFile(word.text, word)
		}
	}
}
