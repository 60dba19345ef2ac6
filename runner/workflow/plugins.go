package workflow

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/catalog"
)

// Registry has the types of step and the estimators that a workflow can name.
type Registry struct {
	Steps   []*StepType
	Builtin catalog.Catalog
	// Open starts a plugin that the workflow declares.
	Open func(catalog.Plugin) (*catalog.Family, error)
	// Installed, if not nil, is asked only about a name that no other family has.
	Installed func() catalog.Catalog
}

// Find looks a name up among the built-in and the given families, and then among the installed ones.
func (e Registry) Find(name string, declared catalog.Catalog) (*catalog.Estimator, error) {
	known := slices.Concat(e.Builtin, declared)
	if e.Installed != nil && known.Matches(name) == nil {
		known = append(known, e.Installed()...)
	}
	return known.Find(name)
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
		if family, err := l.registry.Open(plugin); err != nil {
			l.errorf(e.key, "%w", err)
		} else {
			l.flow.Plugins = append(l.flow.Plugins, family)
		}
	}
	return allClean()
}
