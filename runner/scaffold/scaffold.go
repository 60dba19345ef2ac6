// Package scaffold writes a small working plugin.
package scaffold

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

//go:embed go/*.tmpl python/*.py python/*.txt python/*.tmpl *.yaml.tmpl
var templates embed.FS

// files are a plugin's, by their paths with forward slashes.
type files map[string][]byte

// Write fills a new or empty folder with an estimator or an operation, and returns the commands to run there. The plugin gets a copy of
// the SDK, so that its folder can go anywhere, unless clone names one of this project to use in place.
func Write(dir, language, clone string, operation bool) (next string, err error) {
	if language != "go" && language != "python" {
		return "", fmt.Errorf("--lang must be go or python, not %q", language)
	}
	if existing, _ := os.ReadDir(dir); len(existing) > 0 {
		return "", fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	if clone != "" {
		if clone, err = findClone(clone); err != nil {
			return "", err
		}
	}
	plugin := files{"a.csv": simulate(0), "b.csv": simulate(1)}
	sources, _ := templates.ReadDir(language) // It is embedded.
	for _, source := range sources {
		plugin[strings.TrimSuffix(source.Name(), ".tmpl")], _ = templates.ReadFile(language + "/" + source.Name())
	}
	workflowFile := "workflow.yaml.tmpl"
	if operation {
		workflowFile = "operation.yaml.tmpl"
	}
	plugin.choose(operation)
	command, addSDK := "[./plugin]", plugin.addGoSDK
	if language == "python" {
		command, addSDK = "[python3, plugin.py]", plugin.addPythonSDK
	}
	if next, err = addSDK(clone); err != nil {
		return "", err
	}
	workflow, _ := templates.ReadFile(workflowFile) // It is embedded.
	plugin["workflow.yaml"] = bytes.Replace(workflow, []byte("COMMAND"), []byte(command), 1)
	return next + "\nccaflow run workflow.yaml", plugin.write(dir)
}

// choose has the templates of an operation replace those of an estimator, or else drops them.
func (f files) choose(operation bool) {
	for own, replaced := range map[string]string{"operation.go": "main.go", "operation_test.go": "main_test.go", "operation.py": "plugin.py"} {
		if operation && f[own] != nil {
			f[replaced] = f[own]
		}
		delete(f, own)
	}
}

func (f files) write(dir string) error {
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// simulate returns a view whose first two features carry a factor that all views share.
func simulate(view int) []byte {
	factor, noise := numeric.NewRand(0, "factor", 0), numeric.NewRand(0, "noise", view)
	text := []byte("id,f1,f2,f3,f4\n")
	for i := range 80 {
		shared := factor.NormFloat64()
		text = fmt.Appendf(text, "s%d,%.3f,%.3f,%.3f,%.3f\n", i+1, shared+noise.NormFloat64(), shared+noise.NormFloat64(), noise.NormFloat64(), noise.NormFloat64())
	}
	return text
}
