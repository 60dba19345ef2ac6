package scaffold

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow"
)

var update = flag.Bool("update", false, "rewrite a Go plugin's go.mod and go.sum from the project's")

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// tidy prunes the project's own requirements to those of a plugin.
func tidy(t *testing.T) {
	dir := t.TempDir()
	_, err := Write(dir, "go", "", false)
	require.NoError(t, err)
	_, all, _ := strings.Cut(read(t, "../../go.mod"), "\n")
	goMod := "module example.org/plugin\n" + all + "\nrequire " + module + " v0.0.0\n\nreplace " + module + " => " + goSDK + "\n"
	require.NoError(t, files{"go.mod": []byte(goMod), "go.sum": []byte(read(t, "../../go.sum"))}.write(dir))
	cmd := exec.CommandContext(t.Context(), "go", "mod", "tidy")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, files{"go.mod.tmpl": []byte(read(t, dir+"/go.mod")), "go.sum.tmpl": []byte(read(t, dir+"/go.sum"))}.write("go"))
}

func TestGoRequirements(t *testing.T) {
	if *update {
		tidy(t)
	}
	ours, plugins := read(t, "../../go.mod"), read(t, "go/go.mod.tmpl")
	require.Contains(t, plugins, "gonum")
	require.NotContains(t, plugins, "badger")
	for line := range strings.Lines(plugins) {
		requirement, _, _ := strings.Cut(strings.TrimSpace(line), " //")
		if strings.HasPrefix(line, "\t") && !strings.Contains(line, module) {
			require.Contains(t, ours, requirement, "run make generate")
		}
	}
}

func TestPythonRequirements(t *testing.T) {
	quoted := `["` + strings.Join(strings.Fields(read(t, "python/requirements.txt")), `", "`) + `"]`
	require.Contains(t, read(t, "../../sdk/python/pyproject.toml"), "dependencies = "+quoted)
}

func TestAllSourceIsEmbedded(t *testing.T) {
	err := fs.WalkDir(os.DirFS("../.."), "sdk", func(name string, _ fs.DirEntry, err error) error {
		switch {
		case name == "sdk/wire/generate", name == "sdk/python/build", name == "sdk/python/src/ccaflow", name == "sdk/python/tests":
			return fs.SkipDir
		case slices.Contains([]string{".go", ".s", ".h", ".py"}, filepath.Ext(name)):
			_, err = ccaflow.SDK.ReadFile(name)
		}
		return err
	})
	require.NoError(t, err)
}

func TestOnlyAClonesPathIsWritten(t *testing.T) {
	clone, err := filepath.Abs("../..")
	require.NoError(t, err)
	for flag, wanted := range map[string]bool{"": false, ".": true} {
		dir := t.TempDir()
		_, err := Write(dir, "go", flag, false)
		require.NoError(t, err)
		require.Equal(t, wanted, strings.Contains(read(t, dir+"/go.mod"), filepath.ToSlash(clone)))
	}
	_, err = Write(t.TempDir(), "go", t.TempDir(), false)
	require.ErrorContains(t, err, "is no clone")
}

func TestOtherLanguagesAreRefused(t *testing.T) {
	for _, language := range []string{"r", "."} {
		_, err := Write(t.TempDir(), language, "", false)
		require.ErrorContains(t, err, "must be go or python")
	}
}

func TestGitIgnoresWhatIsBuilt(t *testing.T) {
	for language, built := range map[string][]string{"go": {"/plugin", "/plugin.exe", "/results/"}, "python": {"__pycache__/", "/results/"}} {
		dir := t.TempDir()
		_, err := Write(dir, language, "", false)
		require.NoError(t, err)
		require.Subset(t, strings.Fields(read(t, dir+"/.gitignore")), built)
	}
}

func TestWindowsBuildsAnExe(t *testing.T) {
	require.Equal(t, "go build -trimpath -o plugin.exe", goBuild("windows"))
	require.Equal(t, "go build -trimpath -o plugin", goBuild("darwin"))
}
