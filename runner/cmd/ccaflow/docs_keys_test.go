package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/runner/steps"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

const keysIntroduction = `# Keys

<!-- Written by make generate, from the keys' declarations. -->

These are the keys of a [workflow](workflow.md). A switch is off unless its default says otherwise.
[Data](data.md) explains those of data sets and files, and [Recipes](recipes.md) the operations.
The keys of ` + "`params`" + ` are listed with the [estimators](estimators/README.md).
`

func TestKeyReference(t *testing.T) {
	reference := workflow.NewReference(steps.Types)
	var page strings.Builder
	page.WriteString(keysIntroduction)
	for _, group := range reference.Maps {
		fmt.Fprintf(&page, "\n## %s\n\n", group.Name)
		if group.Help != "" {
			fmt.Fprintf(&page, "These keys stand %s.\n\n", group.Help)
		}
		writeKeys(&page, group.Keys)
	}
	page.WriteString("\n## Steps\n")
	for _, group := range reference.Steps {
		fmt.Fprintf(&page, "\n### %s\n\n", group.Name)
		writeKeys(&page, group.Keys)
	}
	page.WriteString("\n## Operations\n\n| Operation | Option | Meaning |\n|---|---|---|\n")
	for _, group := range reference.Operations {
		fmt.Fprintf(&page, "| `%s` || %s |\n", group.Name, group.Help)
		for _, key := range group.Keys {
			page.WriteString("|" + keyRow(key))
		}
	}
	checkGenerated(t, "../../../docs/keys.md", page.String())
}

func writeKeys(page *strings.Builder, keys []workflow.Key) {
	page.WriteString("| Key and default | Meaning |\n|---|---|\n")
	for _, key := range keys {
		page.WriteString(keyRow(key))
	}
}

// keyRow shows a key with its default as one would write them. A default that depends on other keys is in the help.
func keyRow(key workflow.Key) string {
	written := "`" + key.Name + "`"
	switch {
	case key.Required:
		written += " (required)"
	case key.DefaultText != "":
		written = "`" + key.Name + ": " + key.DefaultText + "`"
	}
	meaning := key.Help
	isUnnamed := func(choice string) bool { return !strings.Contains(key.DefaultText+" "+key.Help, choice) }
	if slices.ContainsFunc(key.Choices, isUnnamed) {
		meaning += " (`" + strings.Join(key.Choices, "`, `") + "`)"
	}
	return "| " + written + " | " + meaning + " |\n"
}
