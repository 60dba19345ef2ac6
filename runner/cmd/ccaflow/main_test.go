package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/output"
)

// The test binary doubles as ccaflow, and so as its plugins.
func TestMain(m *testing.M) {
	if strings.Contains(filepath.Base(os.Args[0]), ".test") {
		// The developer's own bucket and plugins stay out of the tests.
		_, _ = os.Unsetenv("CCAFLOW_REMOTE"), os.Unsetenv("CCAFLOW_PLUGIN_PATH")
	}
	testscript.Main(m, map[string]func(){"ccaflow": main, "moody": serveMoody, "grouped": serveGrouped, "lab": serveLab})
}

var (
	workflowsDir, _ = filepath.Abs("../../../workflows")
	dataDir         = filepath.Join(workflowsDir, "data")
)

// raceOptions spares each process the race detector's second of sleep at exit.
const raceOptions = "GORACE=atexit_sleep_ms=0"

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, raceOptions, "DATA="+dataDir, "WORKFLOWS="+workflowsDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace},
	})
}

// exits CODE COMMAND... runs a command and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(exitCode(ts.Exec(args[1], args[2:]...))); got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// replace FILE OLD NEW edits the first occurrence in a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(content, args[1], args[2], 1)), 0o600))
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// project is a folder in which a test works as a user would.
type project struct {
	testing.TB
	dir string
}

func newProject(t testing.TB) project {
	t.Helper()
	return project{t, t.TempDir()}
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

// write expands $DATA to the folder of the example data.
func (p project) write(name, content string) {
	p.Helper()
	p.check(os.WriteFile(p.path(name), []byte(strings.ReplaceAll(content, "$DATA", filepath.ToSlash(dataDir))), 0o600))
}

func (p project) read(name string) string {
	p.Helper()
	content, err := os.ReadFile(p.path(name))
	p.check(err)
	return string(content)
}

func (p project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), "ccaflow", args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), raceOptions)
	return cmd
}

// ccaflow runs a command that must succeed, and returns its stdout.
func (p project) ccaflow(args ...string) string {
	p.Helper()
	var stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		p.Fatalf("ccaflow %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(stdout)
}

// run runs flow.yaml into the folder out, and returns its run.json.
func (p project) run(out string, flags ...string) runner.Record {
	p.Helper()
	p.ccaflow(append([]string{"run", "flow.yaml", "--out", out}, flags...)...)
	var record runner.Record
	p.readJSON(out+"/run.json", &record)
	return record
}

func (p project) readJSON(name string, v any) {
	p.Helper()
	p.check(json.Unmarshal([]byte(p.read(name)), v))
}

func (p project) rows(name string) [][]string {
	p.Helper()
	rows, err := csv.NewReader(strings.NewReader(p.read(name))).ReadAll()
	p.check(err)
	return rows
}

func (p project) writeRows(name string, rows [][]string) {
	p.Helper()
	var text strings.Builder
	p.check(csv.NewWriter(&text).WriteAll(rows))
	p.write(name, text.String())
}

func (p project) number(cell string) float64 {
	p.Helper()
	v, err := strconv.ParseFloat(cell, 64)
	p.check(err)
	return v
}

// table reads a CSV file with a header and a label before each row.
func (p project) table(name string) (labels []string, values [][]float64) {
	p.Helper()
	for _, row := range p.rows(name)[1:] {
		var numbers []float64
		for _, cell := range row[1:] {
			numbers = append(numbers, p.number(cell))
		}
		labels, values = append(labels, row[0]), append(values, numbers)
	}
	return labels, values
}

func (p project) column(name, header string) (values []float64) {
	p.Helper()
	rows := p.rows(name)
	j := slices.Index(rows[0], header)
	if j < 0 {
		p.Fatalf("%s has no column %s", name, header)
	}
	for _, row := range rows[1:] {
		values = append(values, p.number(row[j]))
	}
	return values
}

// differing lists the files that differ between two results folders, run.json and the ledger aside.
func (p project) differing(a, b string) (names []string) {
	p.Helper()
	first, second := p.tree(a), p.tree(b)
	both := maps.Clone(first)
	maps.Copy(both, second)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if name != "run.json" && name != output.LedgerFile && first[name] != second[name] {
			names = append(names, name)
		}
	}
	return names
}

func (p project) tree(dir string) map[string]string {
	p.Helper()
	files := map[string]string{}
	p.check(fs.WalkDir(os.DirFS(p.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = p.read(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// await polls until a condition holds.
func (p project) await(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("gave up waiting for %s", what)
		}
	}
}
