package ccaflow_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/ccaflow/ccaflow/"

// Our packages go by their folders, and others by their import paths.
var (
	storage  = []string{"cache", "github.com/dgraph-io"}
	plotting = []string{"gonum.org/v1/plot"}
	rpc      = []string{"runner/host", "sdk/wire", "google.golang.org/grpc", "github.com/hashicorp/go-plugin"}

	// layers lists the runner's packages from the top down. Each imports only from the lines below its own.
	layers = [][]string{
		{"cmd/ccaflow"},
		{"slurm", "compare", "starter", "scaffold", "discover"},
		{".", "steps"},
		{"step"},
		{"workflow", "report", "engine"},
		{"engine/rows", "engine/moments", "work/local", "fit/fittest", "report/chart"},
		{"infer"},
		{"tune"},
		{"fit", "host"},
		{"model", "output", "related", "ridge"},
		{"results"},
		{"prep", "dataset", "readout"},
		{"sniff"},
		{"resample", "table", "work", "catalog", "console"},
		{"absent", "matrix"},
		{"lists", "suggest", "digest"},
	}
	// statistics know nothing of the cache, of plugin processes or of the route that a fit takes.
	statistics = []string{"runner/infer", "runner/tune", "runner/fit"}
	// tables do not even know the SDK.
	tables = []string{"runner/table", "runner/sniff", "runner/prep", "runner/resample", "runner/dataset", "runner/results", "runner/report"}
)

// graph holds each of our packages' imports, for all platforms and without tests.
type graph map[string][]string

func readGraph(t *testing.T) graph {
	t.Helper()
	g := graph{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (name == "bin" || entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			g[path.Dir(name)] = append(g[path.Dir(name)], strings.TrimPrefix(imported, module))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}

// layerOf returns -1 for a package that has no place yet.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool {
		return slices.ContainsFunc(layer, func(name string) bool { return path.Join("runner", name) == pkg })
	})
}

// forbids says whether pkg must not depend on other, even indirectly.
func (g graph) forbids(pkg, other string) bool {
	_, ours := g[other]
	switch {
	case within(pkg, "internal"):
		return ours
	case within(pkg, "cache"):
		return ours && !within(other, "cache", "internal")
	case within(pkg, "sdk"):
		return ours && !within(other, "sdk") || within(other, storage...) || within(other, plotting...)
	case within(pkg, "bench"):
		// The simulations judge the program from outside, so they share none of its rules.
		return ours && !within(other, "bench", "sdk/numeric", "runner/lists")
	case within(pkg, "plugins"):
		family, _, _ := strings.Cut(strings.TrimPrefix(pkg, "plugins/"), "/")
		return ours && !within(other, "sdk", "plugins/"+family)
	case within(pkg, statistics...) && (within(other, storage...) || within(other, "runner/host", "runner/engine", "runner/work/local")):
		return true
	case within(pkg, tables...) && (within(other, storage...) || within(other, rpc...)):
		return true
	case within(pkg, "runner") && within(other, "runner"):
		return layerOf(other) <= layerOf(pkg)
	}
	return within(other, "plugins") && !within(pkg, "runner/cmd/ccaflow")
}

// violations returns the forbidden chains of imports.
func (g graph) violations() []string {
	var found []string
	for start := range g {
		seen := map[string]bool{}
		var visit func(pkg, chain string)
		visit = func(pkg, chain string) {
			for _, next := range g[pkg] {
				if seen[next] {
					continue
				}
				seen[next] = true
				if g.forbids(start, next) {
					found = append(found, chain+" > "+next)
				} else {
					visit(next, chain+" > "+next)
				}
			}
		}
		visit(start, start)
	}
	slices.Sort(found)
	return found
}

func TestImportDirection(t *testing.T) {
	g := readGraph(t)
	for _, pkg := range slices.Concat([]string{"cache", "sdk", "plugins/linear"}, statistics, tables) {
		if g[pkg] == nil {
			t.Errorf("the rules name %s, which does not exist", pkg)
		}
	}
	for pkg := range g {
		if within(pkg, "runner") && layerOf(pkg) < 0 {
			t.Errorf("%s has no place among the layers", pkg)
		}
	}
	for _, chain := range g.violations() {
		t.Errorf("forbidden import: %s", chain)
	}
}

func TestImportRulesCatchViolations(t *testing.T) {
	for _, chain := range []string{
		"cache > sdk/numeric",
		"internal/atomicfile > sdk",
		"sdk > runner/table",
		"sdk/numeric > gonum.org/v1/plot/vg",
		"sdk > github.com/dgraph-io/badger/v4",
		"bench/audit > runner/prep",
		"plugins/sparse > plugins/linear",
		"plugins/linear > runner/prep",
		"runner/steps > plugins/linear",
		"runner/prep > cache",
		"runner/prep > runner/dataset",
		"runner/table > runner/sniff",
		"runner/tune > runner/infer",
		"runner/infer > runner/host",
		"runner/fit > cache",
		"runner/host > runner/fit",
		"runner > runner/steps",
		"runner/report > sdk > sdk/wire",
	} {
		g, packages := graph{}, strings.Split(chain, " > ")
		for i, pkg := range packages {
			if !strings.Contains(pkg, ".") {
				g[pkg] = packages[i+1 : min(i+2, len(packages))]
			}
		}
		if got := g.violations(); !slices.Equal(got, []string{chain}) {
			t.Errorf("%s: got %q", chain, got)
		}
	}
}
