// Command ccaflow runs a canonical correlation study from a YAML workflow.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// failure is an error of a step or a check, as opposed to one of usage or input.
type failure struct{ error }

// app holds what all commands share.
type app struct {
	verbose, quiet bool
	logFormat      string
	// asJSON is a command's --json, and printedJSON says that it has answered.
	asJSON, printedJSON bool
	console             *console.Console
	// operations runs plugins' operations. They are needed as soon as a workflow is checked, and so outlast any one run.
	operations *host.Host
}

func main() {
	heap.Tighten()
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	a := &app{}
	err := work.Guarded(func() error { return a.root().ExecuteContext(ctx) })
	if a.console != nil {
		err = errors.Join(err, a.operations.Close())
		a.console.Close()
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		a.printError(errors.New("interrupted; the work that is in the cache will not be repeated"))
		return exitInterrupted
	}
	a.printError(err)
	bug, isBug := errors.AsType[*work.Bug](err)
	if isBug && a.verbose {
		_, _ = os.Stderr.Write(bug.Stack)
	}
	if _, failed := errors.AsType[failure](err); failed || isBug {
		return exitFailed
	}
	return exitBadInput
}

// printError leaves positions at the start of their lines, where editors look for them.
func (a *app) printError(err error) {
	if a.asJSON && !a.printedJSON {
		_ = a.printJSON(describeMistakes(err)) // The error goes to stderr in any case.
	}
	text := err.Error()
	if a.console != nil && a.logFormat == "json" {
		for line := range strings.Lines(text) {
			a.console.Log.Error().Msg(strings.TrimSpace(line))
		}
		return
	}
	if _, positioned := errors.AsType[workflow.Problems](err); !positioned {
		text = "ccaflow: " + text
	}
	fmt.Fprintln(os.Stderr, strings.TrimSpace(text))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "ccaflow",
		Short: "Run a canonical correlation study from one YAML file",
		Long: `ccaflow turns a YAML workflow and two or more tables measured on the same samples
into tuned CCA models, p-values and a report, and recomputes only what changed.

Results go to stdout, logs and progress to stderr.

Exit codes: 0 done; 1 a step failed or a check found a difference;
2 bad usage, workflow or data, before any fitting; 130 interrupted.`,
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"out", "cache"} {
				flag := cmd.Flags().Lookup(name)
				if flag != nil && flag.Value.String() == "-" {
					return usageError(cmd, "--"+name+` takes a folder, and "-" for standard output is not one; name a folder`)
				}
			}
			if a.logFormat != "text" && a.logFormat != "json" {
				return fmt.Errorf("--log-format must be text or json, not %q", a.logFormat)
			}
			a.console = console.New(os.Stderr, console.Options{JSON: a.logFormat == "json", Verbose: a.verbose, Quiet: a.quiet})
			a.operations = host.New(host.Options{Jobs: runtime.GOMAXPROCS(0), Log: a.console.Log})
			return nil
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	flags := root.PersistentFlags()
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log details, such as what each cache key is made of")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "log only warnings and errors")
	flags.StringVar(&a.logFormat, "log-format", "text", "text or json")
	root.AddCommand(a.initCommand(), a.runCommand(), a.planCommand(), a.graphCommand(), a.validateCommand(), a.saveCommand(), a.diffCommand(), a.transformCommand(), a.predictCommand(), a.shapeCommand(), a.cacheCommand(),
		a.estimatorsCommand(), a.pluginCommand(), a.schemaCommand(), versionCommand(), serveCommand(), a.shardCommand())
	return root
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s\nusage: %s\nsee: %s --help", problem, cmd.UseLine(), cmd.CommandPath())
}

// exactly checks the number of arguments, which what names for the error.
func exactly(count int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return usageError(cmd, fmt.Sprintf("%s takes %s", cmd.Name(), what))
		}
		return nil
	}
}
