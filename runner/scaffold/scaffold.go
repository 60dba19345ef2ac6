// Package scaffold writes a small working plugin.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

//go:embed go/*.tmpl python/*.py workflow.yaml.tmpl
var templates embed.FS

const module = "github.com/ccaflow/ccaflow"

// Write fills a new or empty folder, and returns the commands to run there.
// checkout is one of this project; if it is "", the current folder must lie in one.
func Write(dir, language, checkout string) (next string, err error) {
	sources, err := templates.ReadDir(language)
	if err != nil {
		return "", fmt.Errorf("--lang must be go or python, not %q", language)
	}
	if existing, _ := os.ReadDir(dir); len(existing) > 0 {
		return "", fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	files, command := map[string][]byte{"a.csv": simulate(0), "b.csv": simulate(1)}, "[python3, plugin.py]"
	for _, source := range sources {
		files[strings.TrimSuffix(source.Name(), ".tmpl")], _ = templates.ReadFile(language + "/" + source.Name())
	}
	checkout, goMod, err := findCheckout(checkout)
	if language == "go" {
		if err != nil {
			return "", err
		}
		// The checkout's own requirements make the module build as it is. go mod tidy prunes them.
		files["go.mod"] = fmt.Appendf(nil, "module example.org/plugin\n%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", goMod, module, filepath.ToSlash(checkout))
		if files["go.sum"], err = os.ReadFile(filepath.Join(checkout, "go.sum")); err != nil {
			return "", err
		}
		command, next = "[./plugin]", "go test\ngo build -trimpath -o plugin"
	} else {
		if err != nil {
			checkout = "CHECKOUT"
		}
		next = "pip install '" + strings.ReplaceAll(filepath.Join(checkout, "sdk", "python"), "'", `'\''`) + "'\npython3 -m unittest"
	}
	workflow, _ := templates.ReadFile("workflow.yaml.tmpl") // It is embedded.
	files["workflow.yaml"] = bytes.Replace(workflow, []byte("COMMAND"), []byte(command), 1)
	err = os.MkdirAll(dir, 0o777)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	return next + "\nccaflow run workflow.yaml", err
}

// findCheckout also returns its go.mod, without the module line.
func findCheckout(from string) (dir string, goMod []byte, err error) {
	for dir, err = filepath.Abs(from); err == nil; dir = filepath.Dir(dir) {
		content, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if first, rest, _ := bytes.Cut(content, []byte("\n")); string(bytes.TrimSpace(first)) == "module "+module {
			return dir, rest, nil
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", nil, errors.New("the SDK comes from a clone of ccaflow; name one with --sdk PATH")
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
