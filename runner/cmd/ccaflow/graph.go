package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/runner"
)

func (a *app) graphCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use:   "graph FLOW",
		Short: "Print the steps as a Mermaid graph, marking those that will run",
		Args:  exactly(1, "one workflow file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			study, plan, err := opts.plan(cmd.Context(), a, args[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), mermaid(study, plan))
			return err
		},
	}
	opts.addFlags(cmd)
	return cmd
}

// mermaidText keeps a name from being read as markup.
var mermaidText = strings.NewReplacer("#", "#35;", `"`, "#quot;", "&", "#amp;", "<", "#lt;", ">", "#gt;", "`", "#96;")

var mermaidClasses = map[runner.Status]string{runner.WillRun: ":::runs", runner.Depends: ":::depends"}

// mermaid numbers the nodes, since a name such as "end" would be a keyword.
func mermaid(study *runner.Study, plan map[string]runner.Planned) string {
	var text strings.Builder
	text.WriteString("flowchart TD\n")
	numbers := map[string]int{}
	for _, data := range study.Flow.Data {
		numbers[data.Name] = len(numbers)
		fmt.Fprintf(&text, "  n%d[(\"%s\")]\n", numbers[data.Name], mermaidText.Replace(data.Name))
	}
	for _, node := range study.Nodes {
		numbers[node.Name] = len(numbers)
		status := plan[node.Name].Status
		fmt.Fprintf(&text, "  n%d[\"%s<br>%s, %s\"]%s\n", numbers[node.Name], mermaidText.Replace(node.Name), node.Type, status, mermaidClasses[status])
		for _, input := range node.Inputs {
			fmt.Fprintf(&text, "  n%d --> n%d\n", numbers[input], numbers[node.Name])
		}
	}
	text.WriteString("  classDef runs stroke-width:3px\n  classDef depends stroke-width:3px,stroke-dasharray:5 5\n")
	return text.String()
}
