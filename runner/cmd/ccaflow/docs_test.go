package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

//go:generate go test -run TestEstimatorReference|TestKeyReference|TestPythonProtocol -update

var update = flag.Bool("update", false, "rewrite the generated docs")

// checkGenerated compares a page with what the code now declares.
func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is stale; run make generate", path)
	}
}

func TestEstimatorReference(t *testing.T) {
	families, err := builtins()
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	page.WriteString("# Estimators\n\n<!-- Written by make generate, from the estimators' declarations. -->\n\n" +
		"Names match in any letter case. `ccaflow estimators NAME` prints the same facts.\n")
	family := ""
	for _, estimator := range families.Estimators() {
		info := describeEstimator(estimator)
		if info.Family != family {
			family = info.Family
			fmt.Fprintf(&page, "\n## The %s family\n\nFor the methods and how to choose, see [%[1]s.md](%[1]s.md).\n", family)
		}
		fmt.Fprintf(&page, "\n### %s\n\n%s It takes %s views.\n\n> %s\n\n", info.Name, info.Summary, info.Views, info.Citation)
		page.WriteString("| Parameter | Default | Values | Meaning |\n|---|---|---|---|\n")
		for _, param := range info.Params {
			cells := param.cells()
			fmt.Fprintf(&page, "| `%s` | %s |\n", cells[0], strings.Join(cells[1:], " | "))
		}
	}
	checkGenerated(t, "../../../docs/estimators/README.md", page.String())
}

func TestReadmeWorkflow(t *testing.T) {
	p := newProject(t)
	readme := p.read(workflowsDir + "/../README.md")
	p.write("flow.yaml", codeBlocks(readme, "yaml")[0])
	for _, name := range []string{"mean.csv", "error.csv"} {
		p.write(name, p.read(dataDir+"/wdbc/"+name))
	}
	p.run("out")
	if !strings.Contains(p.read("out/summary/report.html"), "significance") {
		t.Error("the report does not show the test")
	}
}

func TestPythonProtocol(t *testing.T) {
	compiled, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(wire.File_plugin_proto))
	if err != nil {
		t.Fatal(err)
	}
	checkGenerated(t, "../../../sdk/python/src/ccaflow_plugin/plugin.binpb", string(compiled))
}

func codeBlocks(page, language string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, found[1])
	}
	return blocks
}

func TestWorkflowReferenceExample(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.families("", "")
	example := codeBlocks(p.read(cloneDir+"/docs/workflow.md"), "yaml")[0]
	p.write("flow.yaml", strings.NewReplacer("gene.csv", "a.csv", "lipid.csv", "b.csv", "notes", "f0").Replace(example))
	if p.run("out"); len(p.result("model").Correlations) != 3 {
		t.Error("the example fits no model of three dimensions")
	}
}

func TestManualNamesEveryCommandFlagKeyAndEstimator(t *testing.T) {
	p := newProject(t)
	manual := fmt.Sprint(p.tree(cloneDir + "/docs"))
	expect := func(pattern string) {
		if !regexp.MustCompile(pattern).MatchString(manual) {
			t.Errorf("the manual has no %s", pattern)
		}
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		expect(`\b` + cmd.Name() + `\b`)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { expect("--" + flag.Name + `\b`) })
		for _, sub := range cmd.Commands() {
			if !sub.Hidden {
				visit(sub)
			}
		}
	}
	visit((&app{}).root())
	schemaWords := []string{"items", "additionalProperties", "table"}
	for _, key := range regexp.MustCompile(`"(\w+)": \{\s+"a\w+Of"`).FindAllStringSubmatch(p.ccaflow("schema"), -1) {
		if !strings.Contains(manual, "`"+key[1]) && !strings.Contains(manual, key[1]+": ") && !slices.Contains(schemaWords, key[1]) {
			t.Errorf("the manual has no key %s", key[1])
		}
	}
	migration := p.read(cloneDir + "/docs/cca_zoo.md")
	for _, family := range builtinFamilies() {
		for _, estimator := range family.Estimators {
			if name := estimator.Spec().Name; !strings.Contains(migration, "`"+name+"`") {
				t.Errorf("docs/cca_zoo.md has no %s", name)
			}
		}
	}
}
