package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/discover"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
)

func (a *app) pluginTest() *cobra.Command {
	var written string
	cmd := &cobra.Command{
		Use: "test COMMAND...", Short: "Check that a plugin keeps the contract", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var params map[string]any
			if err := yaml.Unmarshal([]byte(written), &params); err != nil {
				return fmt.Errorf("--params must be a map such as {alpha: 0.1}: %w", err)
			}
			family, err := discover.Open(cmd.Context(), catalog.Plugin{Name: args[len(args)-1], Command: args}, a.console.Log)
			if err != nil {
				return failure{err}
			}
			c := &checker{cmd: cmd, plugins: host.New(host.Options{Log: a.console.Log}), params: params}
			defer func() { err = errors.Join(err, c.plugins.Close()) }()
			return c.checkFamily(family)
		},
	}
	cmd.Flags().SetInterspersed(false) // Later flags are the plugin's.
	cmd.Flags().StringVar(&written, "params", "", "parameters of the estimators and options of the operations, as a YAML map")
	return a.againIfCodeChanges(cmd)
}

// checker prints a line for each check.
type checker struct {
	cmd     *cobra.Command
	plugins *host.Host
	params  map[string]any
	failed  int
}

// check is one rule, for one estimator or operation.
type check struct {
	title string
	run   func() error
}

func (c *checker) checkFamily(family *catalog.Family) error {
	estimators, operations := map[string][]check{}, map[string][]check{}
	var names []string
	for _, e := range (catalog.Catalog{family}).Estimators() {
		names = append(names, e.Name)
		estimators[e.Name] = c.ofEstimator(e, family)
	}
	for _, op := range (catalog.Catalog{family}).Operations() {
		if estimators[op.Name] == nil {
			names = append(names, op.Name)
		}
		operations[op.Name] = c.ofOperation(op, family)
	}
	for _, name := range names {
		for _, check := range eitherRole(estimators[name], operations[name]) {
			if err := c.report(name, check); err != nil {
				return err
			}
		}
	}
	if c.failed > 0 {
		return failure{fmt.Errorf("%d checks failed", c.failed)}
	}
	return nil
}

// eitherRole is for a name that is offered both ways, as a Python class with fit(X) is. The first check of each role tells which it can play.
func eitherRole(asEstimator, asOperation []check) []check {
	switch {
	case asEstimator == nil:
		return asOperation
	case asOperation == nil || asEstimator[0].run() == nil:
		return asEstimator
	case asOperation[0].run() == nil:
		return asOperation
	}
	return []check{{"as an estimator", asEstimator[0].run}, {"as an operation", asOperation[0].run}}
}

func (c *checker) ofEstimator(e *catalog.Estimator, family *catalog.Family) (checks []check) {
	subject, params := engine.Subject(engine.On(c.plugins), e), c.paramsFor(e.AllParams(), family)
	for _, rule := range conformance.Checks {
		checks = append(checks, check{rule.Name, func() error { return rule.Run(c.cmd.Context(), subject, params) }})
	}
	return checks
}

func (c *checker) ofOperation(op *catalog.Operation, family *catalog.Family) (checks []check) {
	subject, options := engine.OperationSubject(c.plugins, op), c.paramsFor(op.Params, family)
	for _, rule := range conformance.OperationChecks {
		checks = append(checks, check{rule.Name, func() error { return rule.Run(c.cmd.Context(), subject, options) }})
	}
	return checks
}

// paramsFor leaves out the parameters that are meant for another member of the family. One that none has stays, to be refused.
func (c *checker) paramsFor(own []sdk.Param, family *catalog.Family) map[string]any {
	var all []sdk.Param
	for _, spec := range family.Specs {
		all = append(all, spec.AllParams()...)
	}
	for _, spec := range family.Operations {
		all = append(all, spec.Params...)
	}
	params := map[string]any{}
	for name, value := range c.params {
		named := func(p sdk.Param) bool { return p.Name == name }
		if slices.ContainsFunc(own, named) || !slices.ContainsFunc(all, named) {
			params[name] = value
		}
	}
	return params
}

func (c *checker) report(name string, check check) error {
	line := fmt.Sprintf("ok    %s: %s", name, check.title)
	err := check.run()
	if errors.Is(err, catalog.ErrChanged) {
		return err
	}
	if err != nil {
		c.failed++
		line = fmt.Sprintf("FAIL  %s: %s: %v", name, check.title, err)
	}
	return errors.Join(c.cmd.Context().Err(), say(c.cmd, "%s", line))
}
