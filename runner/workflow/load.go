package workflow

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ccaflow/ccaflow/runner/catalog"
)

// version is that of the workflow format.
const version = 1

// document declares the top-level keys.
type document struct {
	Version int    `key:"version" required:"true" help:"the format's version, which is 1"`
	Seed    uint64 `key:"seed" help:"seed of every random draw, unless a random_state overrides it; by default 0"`
	Plugins any    `key:"plugins" custom:"true" help:"third-party families, by name"`
	Data    any    `key:"data" custom:"true" required:"true" help:"the data sets, by name"`
	Steps   any    `key:"steps" custom:"true" required:"true" help:"the steps, by name"`
}

// loader builds one workflow, carrying on past mistakes.
type loader struct {
	reporter
	registry Registry
	flow     *Workflow
	names    namespace
	// overridden has the whole paths that --set changed.
	overridden []string
	// pluginsOpen is false if a mistake has left some registry unknown.
	pluginsOpen bool
}

// Load reads and checks a workflow. It looks for the data files but does not
// open them. Each override is a PATH=VALUE. Its error is a [Problems].
func Load(path string, registry Registry, overrides ...string) (*Workflow, error) {
	source, err := readFile(path)
	if path == "-" {
		path = standardInput
	}
	if err != nil {
		return nil, Problems{{File: path, Err: err}}
	}
	return Snapshot{Path: path, Text: source, Overrides: overrides}.Load(registry)
}

// LoadPlugins opens only a workflow's plugins, so that its data need not exist.
func LoadPlugins(path string, registry Registry) (catalog.Catalog, error) {
	source, err := readFile(path)
	if err != nil {
		return nil, Problems{{File: path, Err: err}}
	}
	l := loader{reporter: newReporter(path, nil), registry: registry, flow: &Workflow{Snapshot: Snapshot{Path: path}}}
	err = l.collect(func() { l.readPlugins(l.parse(source).get("plugins")) })
	return l.flow.Plugins, err
}

// standardInput stands for the file of a workflow that is given as "-". Its paths start from the current folder.
const standardInput = "<stdin>"

// readStandardInput remembers the text, since a command may start afresh.
var readStandardInput = sync.OnceValues(func() ([]byte, error) { return readLimited(os.Stdin) })

func readFile(path string) ([]byte, error) {
	if path == "-" {
		return readStandardInput()
	}
	if err := checkFile(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	return readLimited(file)
}

func readLimited(file io.Reader) ([]byte, error) {
	source, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(source) > maxFileBytes {
		return nil, fmt.Errorf("the file is over the limit of %d MiB for a workflow", maxFileBytes>>20)
	}
	return source, withoutPath(err)
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// Load checks the workflow, as the function [Load] does.
func (s Snapshot) Load(registry Registry) (*Workflow, error) {
	l := loader{
		reporter: newReporter(s.Path, s.Copies),
		registry: registry,
		flow:     &Workflow{Snapshot: s, Name: nameOf(s.Path)},
		names:    namespace{},
	}
	if err := l.collect(func() { l.readDocument(l.parse(s.Text), s.Overrides) }); err != nil {
		return nil, err
	}
	l.flow.paths = l.paths
	return l.flow, nil
}

// collect returns the problems that read reports, even if one stops it.
func (l *loader) collect(read func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil && cause != (stop{}) {
			*l.problems = append(*l.problems, l.problem(nil, fmt.Errorf("%w: %v", errInternal, cause)))
		}
		if len(*l.problems) > 0 {
			err = l.found()
		}
	}()
	read()
	return nil
}

// nameOf keeps the extension of a file such as "...yaml", since the name
// becomes a folder's.
func nameOf(path string) string {
	if path == standardInput {
		return "study"
	}
	base := filepath.Base(path)
	if name := strings.TrimSuffix(base, filepath.Ext(base)); strings.Trim(name, ".") != "" {
		return name
	}
	return base
}

var errInternal = errors.New("ccaflow failed while reading this workflow")

func (l *loader) readDocument(root *node, overrides []string) {
	if root.kind != mapNode {
		l.fatalf(root, "a workflow is a map with the keys version, data and steps, not %s", root.describe())
	}
	for _, setting := range overrides {
		l.overridden = append(l.overridden, l.override(root, setting))
	}
	doc := document{Version: version}
	l.decode(entry{root, root}, &doc)
	if doc.Version != version {
		l.errorf(root.get("version"), "this ccaflow reads workflows of version %d, not %d", version, doc.Version)
	}
	l.flow.Seed = doc.Seed
	l.pluginsOpen = l.readPlugins(root.get("plugins"))

	for _, e := range l.section(root, "data", "data set", maxDataSets) {
		l.flow.Data = append(l.flow.Data, l.readData(e))
	}
	steps := l.readSteps(l.section(root, "steps", "step", maxSteps))
	g := link(l.flow.Data, steps, l.registry.Steps)
	l.flow.Steps = g.order
	for _, data := range l.flow.Data {
		data.checkLoneView(steps)
		data.Spec.OnlyTested = data.isUsed(steps) && !slices.ContainsFunc(steps, func(step *Step) bool { return step.Data == data })
	}
	for _, step := range g.order {
		if settings, ok := step.Settings.(interface{ Read(Reader) }); ok {
			settings.Read(Reader{step, l, g})
		}
	}
}

// section returns the data sets or the steps, having checked their names.
func (l *loader) section(root *node, key, noun string, limit int) []entry {
	n := root.get(key)
	if n == nil || !l.isMap(key, n) {
		return nil
	}
	switch count := len(n.entries); {
	case count == 0:
		l.errorf(n, "%s needs at least one %s", key, noun)
	case count > limit:
		l.fatalf(root.find(key).key, "%s are over the limit of %d", plural(count, noun), limit)
	}
	for _, e := range n.entries {
		l.names.claim(l.reporter, e.key)
	}
	return n.entries
}
