// Calibrate prints the false-positive rate and power of ccaflow's permutation test as a Markdown table.
// It exits with 1 if a false-positive rate's interval lies wholly above 5%, and with 2 on an error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/ccaflow/ccaflow/bench/calibration"
)

const decisiveNulls = 5000

func main() {
	var o calibration.Options
	var rows []string
	flag.StringVar(&o.Program, "ccaflow", "bin/ccaflow", "the program to test")
	flag.IntVar(&o.Nulls, "nulls", 500, "data sets for each false-positive rate")
	flag.IntVar(&o.Alternatives, "alternatives", 200, "data sets for each power; the feature rows reuse their nulls")
	flag.Uint64Var(&o.Seed, "seed", 0, "seed of the simulations")
	flag.StringVar(&o.Method, "method", "", "force this method in place of auto")
	flag.BoolVar(&o.IgnoreBlocks, "ignore-blocks", false, "test families as if their rows were unrelated")
	flag.Func("rows", "comma-separated `names` of the rows to run (default all)", func(names string) error {
		rows = append(rows, strings.Split(names, ",")...)
		return nil
	})
	flag.Parse()

	inflated, err := printTable(rows, o)
	if err != nil {
		fmt.Fprintln(os.Stderr, "calibrate:", err)
		os.Exit(2)
	}
	if len(inflated) > 0 {
		fmt.Fprintln(os.Stderr, "calibrate: false positives exceed 5% in", strings.Join(inflated, ", "))
		os.Exit(1)
	}
}

// printTable prints each row as it is measured, and returns those with too many false positives.
func printTable(rows []string, o calibration.Options) (inflated []string, err error) {
	if flag.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q; choose rows with -rows", flag.Arg(0))
	}
	if o.Nulls < 1 || o.Alternatives < 1 {
		return nil, errors.New("-nulls and -alternatives must be at least 1")
	}
	scenarios, err := calibration.Scenarios(rows...)
	if err != nil {
		return nil, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Println("| Row | Situation | False positives, % (95% interval) | Power, % (95% interval) |")
	fmt.Println("|---|---|---|---|")
	for _, s := range scenarios {
		result, err := s.Measure(ctx, o)
		// Of some thirty rows one is often high by chance, which more data sets tell from a fault.
		if more := o; err == nil && result.FalsePositives.AboveLevel() && o.Nulls < decisiveNulls {
			more.Nulls = decisiveNulls
			result, err = s.Measure(ctx, more)
		}
		if err != nil {
			return nil, err
		}
		falsePositives := result.FalsePositives.String()
		if result.FalsePositives.AboveLevel() {
			inflated, falsePositives = append(inflated, s.Name), "**"+falsePositives+"**"
		}
		fmt.Printf("| `%s` | %s | %s | %s |\n", s.Name, s.Description, falsePositives, result.Power)
	}
	return inflated, nil
}
