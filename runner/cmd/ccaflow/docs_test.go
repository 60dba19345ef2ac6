package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

//go:generate go test -run TestEstimatorReference|TestPythonProtocol -update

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
	p.write("flow.yaml", regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readme)[1])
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
